kriger_test(search)

# A short search, which test_cpu_paths.py runs in other places and on other
# CPUs: once linked as the kriger program is, and once as other programs are.
add_library(search_probe_objects OBJECT probe/probe.cc)
target_link_libraries(search_probe_objects PUBLIC kriger_search)
add_executable(search_probe)
add_executable(embedding_probe)
target_link_libraries(search_probe PRIVATE search_probe_objects)
target_link_libraries(embedding_probe PRIVATE search_probe_objects Kriger::optimizer)
set_target_properties(search_probe embedding_probe PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
