# kriger_module(NAME [USES module...] [LIBRARIES target...] [EXCLUDE file...]
#               [ALONE file...])
#
# Makes the calling folder's sources the static library kriger_NAME. Its headers
# are included as "NAME/file.h" through a link that only the modules using it
# have on their include path, so an include against the arrows of
# docs/architecture.md does not compile. ALONE files are in no batch.
function(kriger_module name)
  cmake_parse_arguments(ARG "" "" "USES;LIBRARIES;EXCLUDE;ALONE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS
       RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
  list(REMOVE_ITEM sources ${ARG_EXCLUDE} ${ARG_ALONE})
  add_library(kriger_${name} STATIC ${ARG_ALONE})
  kriger_batch(kriger_${name} ${sources})

  set(include_root ${PROJECT_BINARY_DIR}/modules/${name})
  file(MAKE_DIRECTORY ${include_root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/${name} SYMBOLIC)
  target_include_directories(kriger_${name}
                             PUBLIC ${include_root} ${PROJECT_SOURCE_DIR}/include)

  list(TRANSFORM ARG_USES PREPEND kriger_)
  target_link_libraries(kriger_${name} PUBLIC ${ARG_USES} ${ARG_LIBRARIES})
endfunction()
