cmake_minimum_required(VERSION 3.22)
project(Kriger VERSION 0.1.0 LANGUAGES CXX)

option(KRIGER_BUILD_TESTS "Build the tests" ON)
option(KRIGER_BUILD_BENCHMARKS "Build the benchmarks" ON)
option(KRIGER_WERROR "Treat warnings as errors" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Batches.cmake)
include(cmake/Modules.cmake)

add_subdirectory(proto)
foreach(module IN ITEMS base os gp study search stopping insight config store job
                        supervisor executor tuner dashboard server client worker cli)
  add_subdirectory(src/${module})
endforeach()
include(cmake/Install.cmake)

if(KRIGER_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(KRIGER_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
