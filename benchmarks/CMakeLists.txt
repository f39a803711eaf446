# They use the optimizer as any other program would: through its public header.
foreach(name IN ITEMS regret suggestion_time)
  add_executable(${name}_benchmark ${name}.cc)
  set_target_properties(${name}_benchmark PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)
  target_link_libraries(${name}_benchmark PRIVATE Kriger::optimizer)
endforeach()

if(KRIGER_BUILD_TESTS)
  # Seeded and untimed, so it also guards the quality of the search.
  add_test(NAME RegretBenchmark COMMAND regret_benchmark)
endif()
