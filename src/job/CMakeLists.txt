kriger_module(job USES study os LIBRARIES LibArchive::LibArchive OpenSSL::Crypto)

# The programs in python/ are compiled in, and travel with each launch.
file(GLOB_RECURSE programs CONFIGURE_DEPENDS
     RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/python python/*.py)
set(entries "")
foreach(program IN LISTS programs)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS python/${program})
  file(READ python/${program} text)
  string(APPEND entries "{\"${program}\", R\"python(${text})python\"},\n")
endforeach()
file(GENERATE OUTPUT generated/python_programs.inc CONTENT "${entries}")
target_include_directories(kriger_job SYSTEM
                           PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
