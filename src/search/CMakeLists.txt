kriger_module(search USES study gp)
target_link_libraries(kriger_search PRIVATE kriger_os)

# What a program that embeds kriger/optimizer.h links. It may be built anywhere,
# so its run path tells it where the model's libraries are.
add_library(kriger_optimizer INTERFACE)
add_library(Kriger::optimizer ALIAS kriger_optimizer)
target_compile_features(kriger_optimizer INTERFACE cxx_std_20)
target_include_directories(kriger_optimizer INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(kriger_optimizer INTERFACE $<LINK_ONLY:kriger_search> absl::statusor)
target_link_options(kriger_optimizer INTERFACE
                    "LINKER:-rpath,$<TARGET_FILE_DIR:kriger_gp_plain>")
