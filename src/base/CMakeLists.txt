kriger_module(base LIBRARIES absl::cleanup absl::cord absl::flat_hash_map absl::flat_hash_set
              absl::span absl::status absl::statusor absl::str_format
              absl::strings absl::time Threads::Threads ALONE version.cc)
set_source_files_properties(version.cc PROPERTIES
                            COMPILE_DEFINITIONS KRIGER_VERSION="${PROJECT_VERSION}")
target_link_libraries(kriger_base PRIVATE Iconv::Iconv)
