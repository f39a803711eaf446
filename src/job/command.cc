#include "job/command.h"

#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "job/placeholders.h"
#include "re2/re2.h"
#include "study/arguments.h"

namespace kriger::job {
namespace {

Placeholders PlaceholdersFor(const v1::HyperparameterSpec& space,
                             const ParamMap& params, const v1::Trial& trial) {
  std::map<std::string, std::string> values = {
      {"trial.dir", trial.directory()},
      {"trial.id", absl::StrCat(trial.id())},
      {"trial.seed", absl::StrCat(trial.seed())}};
  for (const auto& [name, value] : params) values[name] = ValueText(value);
  // An inactive parameter is replaced by nothing.
  for (const auto& spec : space.params())
    values.try_emplace(spec.parameter_name());
  return Placeholders(std::move(values));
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

}  // namespace

ParamMap AllParams(const v1::JobSpec& job, const v1::Trial& trial) {
  ParamMap params = trial.params();
  params.insert(job.fixed_params().begin(), job.fixed_params().end());
  return params;
}

std::vector<std::string> BuildCommand(const v1::StudyConfig& config,
                                      const v1::Trial& trial,
                                      const std::string& setup_shell) {
  const v1::JobSpec& job = config.job();
  ParamMap params = AllParams(job, trial);
  Placeholders placeholders =
      PlaceholdersFor(config.hyperparameters(), params, trial);

  const std::string script = placeholders.ExpandScript(
      absl::StripTrailingAsciiWhitespace(job.shell_command()));
  std::vector<std::string> words;
  for (const auto* part : {&job.command(), &job.args()}) {
    for (const std::string& word : *part) {
      words.push_back(ScriptFollows(words) ? placeholders.ExpandScript(word)
                                           : placeholders.Expand(word));
    }
  }
  for (const std::string& name : placeholders.used()) params.erase(name);
  for (std::string& argument :
       FormatArguments(config.hyperparameters(), params, job.arg_style())) {
    words.push_back(std::move(argument));
  }

  if (script.empty() && job.setup().empty()) return words;
  const std::string line =
      absl::StrCat(script.empty() ? "exec" : script, words.empty() ? "" : " ",
                   ShellJoin(words));
  if (job.setup().empty()) return {"sh", "-c", line};
  // A failing setup line ends the trial; the command runs as it would alone.
  return {setup_shell, "-c",
          absl::StrCat("set -e\n", placeholders.ExpandScript(job.setup()),
                       "\nset +e\n", line)};
}

}  // namespace kriger::job
