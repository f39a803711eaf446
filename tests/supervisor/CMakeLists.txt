kriger_test(supervisor)
add_dependencies(supervisor_test kriger-supervisor)
target_compile_definitions(supervisor_test PRIVATE
                           KRIGER_SUPERVISOR="$<TARGET_FILE:kriger-supervisor>")
