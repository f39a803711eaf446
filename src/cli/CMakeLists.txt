kriger_module(cli USES base os study config client dashboard server worker
              LIBRARIES CLI11::CLI11 EXCLUDE main.cc ALONE command_line.cc)
# Optimizing CLI11's templates would double the time to compile them.
set_source_files_properties(command_line.cc PROPERTIES COMPILE_OPTIONS -O0)

add_executable(kriger main.cc)
target_link_libraries(kriger PRIVATE kriger_cli)
if(TARGET kriger-supervisor)
  add_dependencies(kriger kriger-supervisor)
endif()
