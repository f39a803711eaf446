kriger_module(os USES base)
