kriger_module(store USES study os LIBRARIES SQLite::SQLite3)
