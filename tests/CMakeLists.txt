find_package(GTest REQUIRED)
include(GoogleTest)

# kriger_test(MODULE [LIBRARIES target...]): builds the calling folder's sources
# into build/tests/MODULE_test, and gives each of its tests to CTest.
function(kriger_test module)
  cmake_parse_arguments(ARG "" "" "LIBRARIES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
  add_executable(${module}_test)
  kriger_batch(${module}_test ${sources})
  set_target_properties(${module}_test PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_include_directories(${module}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  # Optimizing test bodies would triple their compile time.
  target_compile_options(${module}_test PRIVATE -O0)
  target_link_libraries(${module}_test PRIVATE kriger_${module} ${ARG_LIBRARIES}
                        GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${module}_test DISCOVERY_MODE PRE_TEST
                       PROPERTIES TIMEOUT 300 LABELS ${module})
endfunction()

file(GLOB test_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(test_list IN LISTS test_lists)
  cmake_path(GET test_list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
