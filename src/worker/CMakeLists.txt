kriger_module(worker USES base os client executor supervisor)
