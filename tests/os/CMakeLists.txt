kriger_test(os)
