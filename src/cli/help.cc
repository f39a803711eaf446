#include "cli/help.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace kriger::cli {
namespace {

std::string Entry(absl::string_view term, absl::string_view help) {
  constexpr int kWidth = 24;
  if (term.size() < kWidth) {
    return absl::StrFormat("  %-*s%s\n", kWidth, term, help);
  }
  return absl::StrCat("  ", term, "\n", Entry("", help));
}

std::string IgnoredFlagsText(const Command& command) {
  constexpr size_t kColumns = 80;
  std::string text;
  size_t column = kColumns;
  for (const Flag& flag : command.flags) {
    if (flag.help != nullptr) continue;
    const std::string word = " " + flag.name();
    if (column + word.size() > kColumns) {
      text += "\n ";
      column = 1;
    }
    text += word;
    column += word.size();
  }
  return text.empty() ? ""
                      : absl::StrCat("\nAccepted and ignored:", text, "\n");
}

}  // namespace

std::string ProgramHelp() {
  std::string help =
      "Kriger tunes hyperparameters with a Gaussian process.\n\n"
      "Usage: kriger COMMAND [ARGUMENTS]\n\n"
      "Example:\n"
      "  kriger run config.yaml -- python train.py\n";
  absl::string_view group;
  for (const Command& command : Commands()) {
    if (group != command.group)
      absl::StrAppend(&help, "\n", command.group, ":\n");
    group = command.group;
    absl::StrAppendFormat(&help, "  %-12s%s\n", command.name, command.summary);
  }
  return help +
         "\n`kriger COMMAND --help` explains a command; `kriger --version` "
         "names this\n"
         "release. State is kept in $KRIGER_HOME. To use another server, set\n"
         "KRIGER_ADDRESS and KRIGER_TOKEN.\n";
}

std::string Usage(const Command& command) {
  std::string usage = absl::StrCat("Usage: kriger ", command.name);
  for (const auto& [name, help, times] : command.operands) {
    const bool optional = times == Times::kAtMostOnce || times == Times::kAny;
    const bool repeats = times == Times::kAtLeastOnce || times == Times::kAny;
    absl::StrAppend(&usage, optional ? " [" : " ", name, repeats ? "..." : "",
                    optional ? "]" : "");
  }
  if (!command.flags.empty()) usage += " [FLAGS]";
  if (command.tail == Tail::kCommand) usage += " [-- COMMAND...]";
  if (command.tail == Tail::kArguments) usage += " [-- ARGUMENT...]";
  return usage;
}

std::string CommandHelp(const Command& command) {
  std::string help =
      absl::StrCat(command.summary, ".\n\n", Usage(command), "\n\n");
  for (const Operand& operand : command.operands)
    help += Entry(operand.name, operand.help);
  for (const Flag& flag : command.flags) {
    if (flag.help == nullptr) continue;
    std::string term = absl::StrReplaceAll(flag.names, {{",", ", "}});
    if (flag.value != nullptr) absl::StrAppend(&term, " ", flag.value);
    help += Entry(term, flag.help);
  }
  help += Entry("-h, --help", "Print this help");
  help += IgnoredFlagsText(command);
  if (*command.details != '\0')
    absl::StrAppend(&help, "\n", command.details, "\n");
  help += command.examples.size() == 1 ? "\nExample:\n" : "\nExamples:\n";
  for (const char* example : command.examples)
    absl::StrAppend(&help, "  ", example, "\n");
  return help;
}

}  // namespace kriger::cli
