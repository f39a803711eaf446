kriger_module(tuner USES search stopping insight store job executor service_protos)
