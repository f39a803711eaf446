# Of the supervisor it uses only attempt_folder.h, attempt_pulse.h, journal.h,
# replica_note.h and survivors.h.
kriger_module(executor USES base os protos supervisor
              LIBRARIES nlohmann_json::nlohmann_json)
# For atomic times, which have 16 bytes.
target_link_libraries(kriger_executor PRIVATE atomic)
