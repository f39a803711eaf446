kriger_module(supervisor USES base os protos
              LIBRARIES PkgConfig::re2 nlohmann_json::nlohmann_json
              EXCLUDE main.cc)

set(KRIGER_SUPERVISOR "" CACHE FILEPATH
    "A supervisor that is built already, where the static libraries are missing")
if(KRIGER_SUPERVISOR)
  return()
endif()

add_executable(kriger-supervisor main.cc)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  # The sanitizers' run-time libraries cannot be linked statically.
  target_link_libraries(kriger-supervisor PRIVATE kriger_supervisor)
else()
  # Static, so that it runs in any image and on any node. The outside libraries'
  # CMake targets name shared objects, so our archives are linked as plain files
  # and theirs are found by name.
  pkg_check_modules(supervisor_needs REQUIRED protobuf re2 absl_flat_hash_map
                    absl_statusor absl_str_format absl_time)
  set(archives $<TARGET_FILE:kriger_supervisor> $<TARGET_FILE:kriger_os>
               $<TARGET_FILE:kriger_base> $<TARGET_FILE:kriger_protos>)
  add_dependencies(kriger-supervisor kriger_supervisor)
  target_include_directories(kriger-supervisor PRIVATE
    $<TARGET_PROPERTY:kriger_supervisor,INTERFACE_INCLUDE_DIRECTORIES>)
  target_include_directories(kriger-supervisor SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/proto)
  target_link_libraries(kriger-supervisor PRIVATE ${archives} -Wl,--start-group
                        ${supervisor_needs_STATIC_LDFLAGS} -Wl,--end-group)
  target_link_options(kriger-supervisor PRIVATE -static LINKER:--gc-sections)
endif()
