kriger_module(tuner USES search stopping store job executor service_protos)
