kriger_test(study)
