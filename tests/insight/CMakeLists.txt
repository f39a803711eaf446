kriger_test(insight)
