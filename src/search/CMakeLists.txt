kriger_module(search USES study gp)
