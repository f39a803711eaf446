kriger_module(stopping USES study)
