#ifndef KRIGER_CLI_COMMAND_LINE_H_
#define KRIGER_CLI_COMMAND_LINE_H_

#include <string>
#include <vector>

namespace kriger::cli {

// Runs `kriger WORDS...`, and returns its exit code.
int Main(const std::vector<std::string>& words);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_COMMAND_LINE_H_
