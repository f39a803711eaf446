kriger_test(config)
