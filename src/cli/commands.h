// The commands. Their operands, flags and help are in command_table.cc.

#ifndef KRIGER_CLI_COMMANDS_H_
#define KRIGER_CLI_COMMANDS_H_

#include "cli/arguments.h"
#include "cli/exit_code.h"

namespace kriger::cli {

// config_commands.cc: those that read a config.
Outcome Run(const Arguments& arguments);
Outcome Submit(const Arguments& arguments);
Outcome Validate(const Arguments& arguments);
Outcome Create(const Arguments& arguments);

// trial_commands.cc: those of whoever evaluates a trial.
Outcome Ask(const Arguments& arguments);
Outcome Tell(const Arguments& arguments);
Outcome ReportMetrics(const Arguments& arguments);

// query_commands.cc: those that change nothing.
Outcome Studies(const Arguments& arguments);
Outcome Trials(const Arguments& arguments);
Outcome Explain(const Arguments& arguments);
Outcome Logs(const Arguments& arguments);
Outcome Watch(const Arguments& arguments);

// study_commands.cc: those that steer a study.
Outcome Stop(const Arguments& arguments);
Outcome Resume(const Arguments& arguments);
Outcome Retry(const Arguments& arguments);
Outcome Discard(const Arguments& arguments);
Outcome Delete(const Arguments& arguments);

// Each in a file of its own.
Outcome Best(const Arguments& arguments);
Outcome Completion(const Arguments& arguments);
Outcome Confirm(const Arguments& arguments);
Outcome Dashboard(const Arguments& arguments);
Outcome Enqueue(const Arguments& arguments);
Outcome Export(const Arguments& arguments);
Outcome Fetch(const Arguments& arguments);
Outcome Import(const Arguments& arguments);
Outcome Token(const Arguments& arguments);
Outcome Update(const Arguments& arguments);
Outcome Worker(const Arguments& arguments);

// upkeep_commands.cc: those that look after the home's disk.
Outcome Backup(const Arguments& arguments);
Outcome Prune(const Arguments& arguments);

// server_commands.cc
Outcome Serve(const Arguments& arguments);
Outcome Shutdown(const Arguments& arguments);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_COMMANDS_H_
