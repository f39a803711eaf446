set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)

# kriger_benchmark(NAME LIBRARY...): builds NAME.cc as the target NAME_benchmark.
function(kriger_benchmark name)
  add_executable(${name}_benchmark ${name}.cc)
  set_target_properties(${name}_benchmark PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(${name}_benchmark PRIVATE ${ARGN})
endfunction()

# These use the optimizer as any other program would: through its public header.
kriger_benchmark(regret Kriger::optimizer)
kriger_benchmark(library_rounds Kriger::optimizer)

kriger_benchmark(call_load kriger_grpc)
kriger_benchmark(worker_load kriger_client)
add_library(sync_timer MODULE sync_timer.cc)

# All that `benchmarks/run speed` needs.
add_custom_target(speed_benchmark)
add_dependencies(speed_benchmark kriger kriger-supervisor sync_timer
                 library_rounds_benchmark call_load_benchmark
                 worker_load_benchmark)

# One program for each build of the engine, with the very code that is shipped.
foreach(path IN ITEMS plain avx2 avx512)
  if(TARGET kriger_gp_${path}_objects)
    add_executable(linear_algebra_${path} linear_algebra.cc)
    target_link_libraries(linear_algebra_${path} PRIVATE kriger_gp_${path}_objects)
    add_dependencies(speed_benchmark linear_algebra_${path})
  endif()
endforeach()

file(GLOB insight_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} insight/*.cc)
add_executable(insight_benchmark)
kriger_batch(insight_benchmark ${insight_sources})
target_link_libraries(insight_benchmark PRIVATE kriger_insight)

# One library, since a process can register the protos only once.
add_library(in_process MODULE features/search_library.cc stopping/replay_library.cc)
target_link_libraries(in_process PRIVATE kriger_tuner)
# Python loads it, so the model's library is not beside the program.
set_target_properties(in_process PROPERTIES BUILD_RPATH ${PROJECT_BINARY_DIR}/lib)

if(KRIGER_BUILD_TESTS)
  # Seeded and untimed, so it also guards the quality of the search.
  add_test(NAME RegretBenchmark COMMAND regret_benchmark)
endif()
