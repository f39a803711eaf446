#include "job/command.h"

#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "job/placeholders.h"
#include "job/shell_syntax.h"
#include "re2/re2.h"
#include "study/arguments.h"

namespace kriger::job {
namespace {

Placeholders PlaceholdersFor(const v1::HyperparameterSpec& space,
                             const ParamMap& params, const v1::Trial& trial,
                             const CommandExtras& extras) {
  std::map<std::string, std::string> values = {
      {"trial.dir", trial.directory()},
      {"trial.id", absl::StrCat(trial.id())},
      {"trial.seed", absl::StrCat(trial.seed())}};
  values.insert(extras.placeholders.begin(), extras.placeholders.end());
  for (const auto& [name, value] : params) values[name] = ValueText(value);
  // An inactive parameter is replaced by nothing.
  for (const auto& spec : space.params())
    values.try_emplace(spec.parameter_name());
  return Placeholders(std::move(values), extras.word_lists);
}

// Whether the word after `words` is the script of a shell's -c.
bool ScriptFollows(const std::vector<std::string>& words) {
  static constexpr LazyRE2 kShell = {R"((.*/)?(a|ba|da|k|z)?sh)"};
  static constexpr LazyRE2 kScriptOption = {R"(-[a-zA-Z]*c[a-zA-Z]*)"};
  if (words.empty() || !RE2::FullMatch(words.back(), *kScriptOption)) {
    return false;
  }
  // Between the shell and its -c there may be other options, "-o pipefail" too.
  for (size_t i = words.size() - 1; i-- > 0;) {
    if (RE2::FullMatch(words[i], *kShell)) return true;
    const bool is_option_value =
        i > 0 && words[i - 1].starts_with('-') && words[i - 1].ends_with('o');
    if (!words[i].starts_with('-') && !is_option_value) break;
  }
  return false;
}

// A job's command with its placeholders replaced.
struct Parts {
  std::string setup;
  std::string script;
  // The command's and args' own, and whether the last is a shell's script.
  std::vector<std::string> words;
  bool ends_in_script = false;
  // The parameters that no placeholder has taken.
  std::vector<std::string> appended;
};

Parts ExpandParts(const v1::StudyConfig& config, const v1::Trial& trial,
                  const CommandExtras& extras) {
  const v1::JobSpec& job = config.job();
  ParamMap params = AllParams(job, trial);
  Placeholders placeholders =
      PlaceholdersFor(config.hyperparameters(), params, trial, extras);
  Parts parts;
  parts.script = placeholders.ExpandScript(
      absl::StripTrailingAsciiWhitespace(job.shell_command()));
  for (const auto* list : {&job.command(), &job.args()}) {
    for (const std::string& word : *list) {
      parts.ends_in_script = ScriptFollows(parts.words);
      if (parts.ends_in_script) {
        parts.words.push_back(placeholders.ExpandScript(word));
      } else {
        placeholders.Expand(word, parts.words);
      }
    }
  }
  for (const std::string& name : placeholders.used()) params.erase(name);
  parts.appended =
      FormatArguments(config.hyperparameters(), params, job.arg_style());
  parts.setup = placeholders.ExpandScript(job.setup());
  return parts;
}

}  // namespace

ParamMap AllParams(const v1::JobSpec& job, const v1::Trial& trial) {
  ParamMap params = trial.params();
  params.insert(job.fixed_params().begin(), job.fixed_params().end());
  return params;
}

std::vector<std::string> BuildCommand(const v1::StudyConfig& config,
                                      const v1::Trial& trial,
                                      const CommandExtras& extras) {
  Parts parts = ExpandParts(config, trial, extras);
  std::vector<std::string> words = std::move(parts.words);
  // A shell takes the word after its script for $0, and leaves it out of "$@".
  if (parts.ends_in_script && !parts.appended.empty() &&
      !absl::StrContains(words.back(), "$0")) {
    words.emplace_back("sh");
  }
  words.insert(words.end(), parts.appended.begin(), parts.appended.end());
  if (parts.script.empty() && parts.setup.empty()) return words;

  std::string line = parts.script.empty() ? "exec" : parts.script;
  if (!words.empty()) {
    const auto [before, last_command] = FindLastCommand(line);
    line = absl::StrCat(before, last_command, " ", ShellJoin(words));
  }
  if (parts.setup.empty()) return {"sh", "-c", line};
  // A failing setup line ends the trial; the command runs as it would alone.
  words = extras.setup_shell;
  words.push_back(absl::StrCat("set -e\n", parts.setup, "\nset +e\n", line));
  return words;
}

std::optional<std::string> CommandWarning(const v1::StudyConfig& config,
                                          const v1::Trial& trial) {
  static constexpr LazyRE2 kReadsArguments = {R"(\$\{?[@*0-9]|KRIGER_PARAMS)"};
  static constexpr LazyRE2 kNoTrainer = {
      R"((?s)(awk|cat|cp|date|done|echo|esac|exit|fi|grep|gzip|head|kriger|ls|mv|)"
      R"(rm|rsync|sed|sleep|tail|tar|tee|touch|true|wait|\})(?:\s.*)?)"};
  constexpr absl::string_view kMend =
      ": put {NAME} where each belongs, or read KRIGER_PARAMS and set "
      "job.argStyle to NONE";
  const Parts parts = ExpandParts(config, trial, {});
  if (parts.appended.empty()) return std::nullopt;
  if (parts.ends_in_script &&
      !RE2::PartialMatch(parts.words.back(), *kReadsArguments)) {
    return absl::StrCat(
        "the shell's script does not pass on \"$@\", so it never sees the "
        "parameters",
        kMend);
  }
  const auto [before, last_command] = FindLastCommand(parts.script);
  std::string program;
  if (!before.empty() && !absl::EndsWith(last_command, "#") &&
      RE2::FullMatch(std::string(last_command), *kNoTrainer, &program)) {
    return absl::StrCat(
        "the parameters are appended to the end of job.command, where they go "
        "to `",
        program, "`", kMend);
  }
  return std::nullopt;
}

}  // namespace kriger::job
