#ifndef KRIGER_CLI_COMMAND_TABLE_H_
#define KRIGER_CLI_COMMAND_TABLE_H_

#include <string>
#include <vector>

#include "cli/arguments.h"
#include "cli/exit_code.h"

namespace kriger::cli {

enum class Times { kOnce, kAtMostOnce, kAny, kAtLeastOnce };

// What may follow "--".
enum class Tail { kNone, kCommand, kArguments };

struct Operand {
  const char* name;
  const char* help;
  Times times = Times::kOnce;
};

struct Flag {
  // "--long".
  std::string name() const {
    const std::string all = names;
    return all.substr(all.find("--"));
  }

  // "--long", or "-s,--long".
  const char* names;
  // What the help calls its value; null when it takes none.
  const char* value = nullptr;
  // Null for a flag that is accepted and ignored.
  const char* help = nullptr;
};

struct Command {
  const char* name;
  const char* group;
  const char* summary;
  // Lines of at most 80 columns, for the help.
  const char* details = "";
  std::vector<const char*> examples;
  std::vector<Operand> operands;
  std::vector<Flag> flags;
  Tail tail = Tail::kNone;
  Outcome (*run)(const Arguments&);
};

// In the order of the help.
const std::vector<Command>& Commands();

}  // namespace kriger::cli

#endif  // KRIGER_CLI_COMMAND_TABLE_H_
