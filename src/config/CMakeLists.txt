kriger_module(config USES study os LIBRARIES PkgConfig::yaml)
