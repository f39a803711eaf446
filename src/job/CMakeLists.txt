kriger_module(job USES study os)
