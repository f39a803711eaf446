# Of the supervisor it uses only the file formats: attempt_folder.h, journal.h.
kriger_module(executor USES base os protos supervisor)
