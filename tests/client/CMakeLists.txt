kriger_test(client)
add_dependencies(client_test kriger)
target_compile_definitions(client_test PRIVATE KRIGER_PROGRAM="$<TARGET_FILE:kriger>")
