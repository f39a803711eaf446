# kriger_protos: the domain model. kriger_service_protos: the service's
# requests and responses. kriger_grpc: its stubs, the only one that needs gRPC.

set(generated ${CMAKE_CURRENT_BINARY_DIR})

# kriger_generate(TARGET SUFFIX PROTO...): compiles PROTO.SUFFIX.cc into TARGET.
function(kriger_generate target suffix)
  if(suffix STREQUAL "pb")
    set(generator --cpp_out=${generated})
  else()
    set(generator --grpc_out=${generated}
                  --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN})
  endif()
  add_library(${target} STATIC)
  foreach(proto IN LISTS ARGN)
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/kriger/${proto}.proto)
    set(stem ${generated}/kriger/${proto}.${suffix})
    add_custom_command(
      OUTPUT ${stem}.cc ${stem}.h
      COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR} ${generator} ${source}
      DEPENDS ${source}
      VERBATIM)
    target_sources(${target} PRIVATE ${stem}.cc)
  endforeach()
  target_include_directories(${target} SYSTEM PUBLIC ${generated})
  target_compile_options(${target} PRIVATE -w)
endfunction()

kriger_generate(kriger_protos pb v1/config v1/insight v1/study
                internal/attempt internal/plan internal/records internal/relay
                internal/settings internal/warm_start internal/workers)
target_link_libraries(kriger_protos PUBLIC protobuf::libprotobuf)

kriger_generate(kriger_service_protos pb v1/admin v1/dashboard v1/service
                internal/admin_records)
target_link_libraries(kriger_service_protos PUBLIC kriger_protos)

kriger_generate(kriger_grpc grpc.pb v1/admin v1/dashboard v1/service internal/workers)
target_link_libraries(kriger_grpc PUBLIC kriger_service_protos PkgConfig::grpc)

# Apart, since a program that links Google's own library has the same names.
kriger_generate(kriger_vizier_protos pb vizier/operations vizier/vizier)
target_link_libraries(kriger_vizier_protos PUBLIC protobuf::libprotobuf)
kriger_generate(kriger_vizier_grpc grpc.pb vizier/operations vizier/vizier)
target_link_libraries(kriger_vizier_grpc PUBLIC kriger_vizier_protos PkgConfig::grpc)
