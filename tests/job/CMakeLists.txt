kriger_test(job)
