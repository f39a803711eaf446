kriger_test(gp)

# Shows the model's numbers to test_scikit_learn.py.
add_executable(gp_probe probe/probe.cc)
set_target_properties(gp_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(gp_probe PRIVATE kriger_gp)
