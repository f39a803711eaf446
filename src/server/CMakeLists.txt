kriger_module(server USES tuner config grpc)
target_link_libraries(kriger_server PRIVATE ${GRPC_REFLECTION_LIBRARY})
