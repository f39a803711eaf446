#include "cli/command_line.h"

#include <algorithm>
#include <map>
#include <optional>

#include "CLI/CLI.hpp"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/command_table.h"
#include "cli/console.h"
#include "cli/help.h"
#include "kriger/version.h"

namespace kriger::cli {
namespace {

using Words = std::vector<std::string>;

std::string Suggestion(const std::string& word, const Words& candidates) {
  const std::optional<std::string> match = ClosestMatch(word, candidates);
  return match ? absl::StrCat("; did you mean ", *match, "?") : "";
}

absl::StatusOr<const Command*> FindCommand(const std::string& name) {
  Words names;
  for (const Command& command : Commands()) {
    if (name == command.name) return &command;
    names.emplace_back(command.name);
  }
  names.insert(names.end(), {"help", "--help", "--version"});
  return absl::InvalidArgumentError(
      absl::StrCat("unknown command '", name, "'", Suggestion(name, names),
                   "\n`kriger --help` lists the commands."));
}

absl::Status Misuse(const Command& command, absl::string_view cause) {
  return absl::InvalidArgumentError(absl::StrCat(cause, "\n", Usage(command),
                                                 "\n`kriger ", command.name,
                                                 " --help` says more."));
}

// The parser's options for `command`, by the names that Arguments knows.
std::map<std::string, CLI::Option*> Declare(const Command& command,
                                            CLI::App& parser) {
  std::map<std::string, CLI::Option*> options;
  for (const auto& [name, help, times] : command.operands) {
    // CLI11 allows no "=" in a name.
    CLI::Option* option =
        parser.add_option(absl::StrCat("operand", options.size()));
    if (times == Times::kAny || times == Times::kAtLeastOnce) {
      option->expected(0, -1)->allow_extra_args()->take_all();
    }
    options[name] = option;
  }
  for (const Flag& flag : command.flags) {
    CLI::Option* option =
        flag.value == nullptr
            ? parser.add_flag(flag.names)
            : parser.add_option(flag.names)->type_name(flag.value);
    options[option->take_all()->get_name()] = option;
  }
  return options;
}

std::string DescribeExtra(const Command& command, const std::string& word,
                          const std::map<std::string, CLI::Option*>& options) {
  const bool is_flag = word.starts_with('-');
  const std::string name = is_flag ? word.substr(0, word.find('=')) : word;
  Words flags;
  for (const auto& [known, option] : options) {
    if (known.starts_with('-')) flags.push_back(known);
  }
  std::string advice = is_flag ? Suggestion(name, flags) : "";
  if (advice.empty() && command.tail == Tail::kCommand) {
    advice = "; a command to run, with its own flags, goes after --";
  } else if (advice.empty() && command.tail == Tail::kArguments) {
    advice = "; the script's own arguments go after --";
  }
  return absl::StrCat(is_flag ? "unknown flag '" : "unexpected argument '",
                      name, "'", advice);
}

// Checks the flags' values, for which CLI11 has only cryptic messages, and
// spells out an empty one: after "--name=" it would take the next word instead.
absl::Status CheckFlagValues(const Command& command, Words& words) {
  for (auto word = words.begin(); word != words.end() && *word != "--";
       ++word) {
    const std::string name = word->substr(0, word->find('='));
    const auto flag = std::ranges::find_if(
        command.flags, [&](const Flag& known) { return name == known.name(); });
    if (flag == command.flags.end()) continue;
    if (flag->value == nullptr) {
      if (*word != name) return Misuse(command, name + " takes no value");
    } else if (*word == name + "=") {
      *word = name;
      word = words.emplace(word + 1);
    } else if (*word == name && ++word == words.end()) {
      return Misuse(command,
                    absl::StrCat(name, " needs a value: ", flag->value));
    }
  }
  return absl::OkStatus();
}

// Nothing when the help was asked for.
absl::StatusOr<std::optional<Arguments>> Parse(const Command& command,
                                               Words words) {
  Arguments arguments;
  const auto dashes = std::ranges::find(words, "--");
  if (command.tail != Tail::kNone && dashes != words.end()) {
    if (command.tail == Tail::kCommand && dashes + 1 == words.end())
      return Misuse(command, "no command follows --");
    arguments.Set(Arguments::kCommand, Words(dashes + 1, words.end()));
    words.erase(dashes, words.end());
  }

  RETURN_IF_ERROR(CheckFlagValues(command, words));
  CLI::App parser;
  parser.allow_extras();
  const std::map<std::string, CLI::Option*> options = Declare(command, parser);
  try {
    parser.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return std::optional<Arguments>();
  } catch (const CLI::ParseError& error) {
    return Misuse(command, error.what());
  }
  for (const std::string& word : parser.remaining()) {
    if (word != "--")
      return Misuse(command, DescribeExtra(command, word, options));
  }
  for (const auto& [name, option] : options)
    arguments.Set(name, option->results());
  for (const auto& [name, help, times] : command.operands) {
    if ((times == Times::kOnce || times == Times::kAtLeastOnce) &&
        !arguments.Has(name)) {
      return Misuse(command, absl::StrCat(name, " is missing"));
    }
  }
  return std::optional(std::move(arguments));
}

Outcome Dispatch(const Words& words) {
  if (words.empty()) {
    Note(ProgramHelp());
    return ExitCode::kUsage;
  }
  if (words[0] == "--version") {
    return DoneIf(PrintResult(absl::StrCat("kriger ", Version(), "\n")));
  }
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    if (words.size() == 1) return DoneIf(PrintResult(ProgramHelp()));
    ASSIGN_OR_RETURN(const Command* topic, FindCommand(words[1]));
    return DoneIf(PrintResult(CommandHelp(*topic)));
  }
  ASSIGN_OR_RETURN(const Command* command, FindCommand(words[0]));
  ASSIGN_OR_RETURN(const std::optional<Arguments> arguments,
                   Parse(*command, Words(words.begin() + 1, words.end())));
  if (!arguments) return DoneIf(PrintResult(CommandHelp(*command)));
  return command->run(*arguments);
}

}  // namespace

int Main(const std::vector<std::string>& words) {
  FillStandardDescriptors();
  const Outcome outcome = Dispatch(words);
  if (outcome.ok()) return static_cast<int>(*outcome);
  // A config's errors start with their place, where editors look for it.
  const absl::string_view message = outcome.status().message();
  const bool is_usage = absl::IsInvalidArgument(outcome.status());
  const bool has_place = is_usage && absl::StrContains(message, ": error: ");
  Note(absl::StrCat(has_place ? "" : "kriger: ", message));
  return static_cast<int>(is_usage ? ExitCode::kUsage : ExitCode::kFailed);
}

}  // namespace kriger::cli
