#ifndef KRIGER_CLI_HELP_H_
#define KRIGER_CLI_HELP_H_

#include <string>

#include "cli/command_table.h"

namespace kriger::cli {

// What `kriger --help` prints.
std::string ProgramHelp();

// "Usage: kriger logs STUDY TRIAL [FLAGS]".
std::string Usage(const Command& command);

// What `kriger COMMAND --help` prints.
std::string CommandHelp(const Command& command);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_HELP_H_
