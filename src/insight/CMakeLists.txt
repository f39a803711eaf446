kriger_module(insight USES study search gp)
