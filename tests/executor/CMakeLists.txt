kriger_test(executor)
add_dependencies(executor_test kriger-supervisor)
target_compile_definitions(executor_test PRIVATE
                           KRIGER_SUPERVISOR="$<TARGET_FILE:kriger-supervisor>"
                           KRIGER_PYTHON="${PROJECT_SOURCE_DIR}/.venv/bin/python")
