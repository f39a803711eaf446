kriger_test(base)
