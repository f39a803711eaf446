// Shell completions, made from the table of commands.

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/command_table.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/session.h"
#include "client/requests.h"

namespace kriger::cli {
namespace {

constexpr char kListStudies[] = "kriger completion studies 2>/dev/null";

bool TakesStudy(const Command& command) {
  return !command.operands.empty() &&
         command.operands.front().name == std::string("STUDY");
}

std::vector<Flag> ShownFlags(const Command& command) {
  std::vector<Flag> flags = command.flags;
  std::erase_if(flags, [](const Flag& flag) { return flag.help == nullptr; });
  flags.push_back({"--help", nullptr, "Print the command's help"});
  return flags;
}

std::string BashCompletion() {
  std::string names;
  std::string cases;
  for (const Command& command : Commands()) {
    absl::StrAppend(&names, command.name, " ");
    absl::StrAppend(&cases, "    ", command.name, ") flags='");
    for (const Flag& flag : ShownFlags(command))
      absl::StrAppend(&cases, flag.name(), " ");
    absl::StrAppend(&cases, "'", TakesStudy(command) ? " takes_study=1" : "",
                    " ;;\n");
  }
  // compgen would expand what is in a study's name.
  return absl::StrCat(R"sh(_kriger() {
  local word=${COMP_WORDS[COMP_CWORD]} flags= takes_study= name
  COMPREPLY=()
  case ${COMP_WORDS[1]} in
)sh",
                      cases, R"sh(  esac
  if ((COMP_CWORD == 1)); then
    COMPREPLY=($(compgen -W ')sh",
                      names, R"sh(' -- "$word"))
  elif [[ $word == -* ]]; then
    COMPREPLY=($(compgen -W "$flags" -- "$word"))
  elif ((COMP_CWORD == 2 && takes_study)); then
    while IFS= read -r name; do
      printf -v name %q "$name"
      if [[ $name == "$word"* ]]; then COMPREPLY+=("$name"); fi
    done < <()sh",
                      kListStudies, R"sh()
  fi
}
complete -o default -F _kriger kriger
)sh");
}

std::string ZshCompletion() {
  std::string names;
  std::string cases;
  for (const Command& command : Commands()) {
    absl::StrAppend(
        &names, "    ",
        ShellQuote(absl::StrCat(command.name, ":", command.summary)), "\n");
    absl::StrAppend(&cases, "    ", command.name, ") items=(");
    for (const Flag& flag : ShownFlags(command)) {
      absl::StrAppend(&cases, " ",
                      ShellQuote(absl::StrCat(flag.name(), ":", flag.help)));
    }
    absl::StrAppend(&cases, " )", TakesStudy(command) ? " takes_study=1" : "",
                    " ;;\n");
  }
  return absl::StrCat(R"sh(#compdef kriger
_kriger() {
  local -a items
  local takes_study=0
  case $words[2] in
)sh",
                      cases, R"sh(  esac
  if ((CURRENT == 2)); then
    items=(
)sh",
                      names, R"sh(    )
    _describe command items
  elif [[ $PREFIX == -* ]]; then
    _describe flag items
  elif ((CURRENT == 3 && takes_study)); then
    compadd -- ${(f)"$()sh",
                      kListStudies, R"sh()"}
  else
    _files
  fi
}
if [[ $funcstack[1] == _kriger ]]; then _kriger "$@"; else compdef _kriger kriger; fi
)sh");
}

std::string FishCompletion() {
  const auto quote = [](absl::string_view text) {
    return absl::StrCat(
        "'", absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"'", "\\'"}}), "'");
  };
  std::string text;
  for (const Command& command : Commands()) {
    absl::StrAppend(&text, "complete -c kriger -f -n __fish_use_subcommand -a ",
                    command.name, " -d ", quote(command.summary), "\n");
    const std::string start =
        absl::StrCat("complete -c kriger -n '__fish_seen_subcommand_from ",
                     command.name, "'");
    for (const Flag& flag : ShownFlags(command)) {
      absl::StrAppend(&text, start, " -l ", flag.name().substr(2),
                      flag.value != nullptr ? " -r" : "", " -d ",
                      quote(flag.help), "\n");
    }
    if (TakesStudy(command))
      absl::StrAppend(&text, start, " -f -a '(", kListStudies, ")'\n");
  }
  return text;
}

absl::Status PrintStudyNames() {
  ASSIGN_OR_RETURN(const auto connection, Connect());
  ASSIGN_OR_RETURN(const auto studies, client::ListStudies(*connection));
  std::string names;
  for (const v1::Study& study : studies)
    absl::StrAppend(&names, study.config().name(), "\n");
  return PrintResult(names);
}

}  // namespace

Outcome Completion(const Arguments& arguments) {
  const std::string shell = arguments.Text("SHELL");
  if (shell == "bash") return DoneIf(PrintResult(BashCompletion()));
  if (shell == "zsh") return DoneIf(PrintResult(ZshCompletion()));
  if (shell == "fish") return DoneIf(PrintResult(FishCompletion()));
  // For those scripts.
  if (shell == "studies") return DoneIf(PrintStudyNames());
  return absl::InvalidArgumentError(
      absl::StrCat("SHELL is bash, zsh or fish, not '", shell, "'"));
}

}  // namespace kriger::cli
