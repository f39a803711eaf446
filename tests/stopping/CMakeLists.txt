kriger_test(stopping)
