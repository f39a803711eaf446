kriger_module(study USES base protos LIBRARIES nlohmann_json::nlohmann_json PkgConfig::re2)
