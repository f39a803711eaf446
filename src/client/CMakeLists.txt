kriger_module(client USES base os study service_protos LIBRARIES PkgConfig::grpc)
add_library(Kriger::client ALIAS kriger_client)
