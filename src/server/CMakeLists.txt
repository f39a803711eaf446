kriger_module(server USES tuner config dashboard grpc vizier_grpc)
target_link_libraries(kriger_server PRIVATE ${GRPC_REFLECTION_LIBRARY} OpenSSL::SSL ZLIB::ZLIB)
target_include_directories(kriger_server SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
