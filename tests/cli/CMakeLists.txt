kriger_test(cli)
