kriger_test(store)
