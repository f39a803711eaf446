#include "cli/describe.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/numbers.h"
#include "base/proto_time.h"
#include "base/text.h"
#include "cli/text.h"
#include "os/site.h"
#include "study/arguments.h"
#include "study/executors.h"
#include "study/search_space.h"
#include "study/validation.h"
#include "study/values.h"

namespace kriger::cli {

void AddField(absl::string_view label, const std::vector<std::string>& entries,
              std::string& text) {
  constexpr size_t kIndent = 14;
  std::string margin = absl::StrCat("  ", label, ":");
  for (const std::string& entry : entries) {
    if (entry.empty()) continue;
    margin.resize(kIndent, ' ');
    absl::StrAppend(&text, margin, Printable(entry), "\n");
    margin.clear();
  }
}

std::string GoalText(const v1::Study& study) {
  if (MetricOf(study).empty()) return "";
  return absl::StrCat(absl::AsciiStrToLower(v1::HyperparameterSpec::Goal_Name(
                          study.config().hyperparameters().goal())),
                      " ", MetricOf(study));
}

std::string PlanText(const v1::Study& study) {
  std::string text = absl::StrCat("Study ", study.config().name(), ": ");
  if (!MetricOf(study).empty()) absl::StrAppend(&text, GoalText(study), " in ");
  text += CountOf(std::max(CountExpected(study), 1), "trial");
  const int parallel = study.config().hyperparameters().max_parallel_trials();
  if (parallel > 1 && HasCommand(study.config())) {
    absl::StrAppend(&text, ", ", parallel, " at a time");
  }
  return text;
}

std::string CommandFor(absl::string_view verb, const v1::Study& study) {
  return absl::StrCat("kriger ", verb, " ",
                      PrintableWord(study.config().name()));
}

std::vector<std::pair<const char*, int>> NamedCounts(
    const v1::TrialCounts& counts) {
  return {{"queued", counts.queued()},       {"running", counts.running()},
          {"succeeded", counts.succeeded()}, {"stopped", counts.stopped()},
          {"failed", counts.failed()},       {"cancelled", counts.cancelled()},
          {"discarded", counts.discarded()}};
}

std::string CountsText(const v1::TrialCounts& counts) {
  std::vector<std::string> parts;
  for (const auto& [name, count] : NamedCounts(counts)) {
    if (count > 0) parts.push_back(absl::StrCat(count, " ", name));
  }
  return parts.empty() ? "none" : absl::StrJoin(parts, ", ");
}

int CountEnded(const v1::TrialCounts& counts) {
  return counts.succeeded() + counts.stopped() + counts.failed() +
         counts.cancelled();
}

int CountExpected(const v1::Study& study) {
  const v1::HyperparameterSpec& space = study.config().hyperparameters();
  const v1::TrialCounts& counts = study.counts();
  const int existing = CountEnded(counts) + counts.running() + counts.queued();
  if (study.state() == v1::Study::COMPLETED) return existing;
  const double possible =
      std::min<double>(space.max_trials(), SearchSpace(space).CountPoints());
  return std::max(existing, static_cast<int>(possible));
}

std::set<std::string> MetricNames(const std::vector<v1::Trial>& trials) {
  std::set<std::string> names;
  for (const v1::Trial& trial : trials) {
    for (const auto& [name, value] : trial.metrics()) names.insert(name);
  }
  return names;
}

std::string ProgressText(const v1::Study& study) {
  return absl::StrCat(CountEnded(study.counts()), "/", CountExpected(study));
}

std::vector<std::string> ParameterNames(const v1::Study& study,
                                        const std::vector<v1::Trial>& trials) {
  const v1::HyperparameterSpec& space = study.config().hyperparameters();
  ParamMap all;
  for (const v1::ParameterSpec& spec : space.params())
    all[spec.parameter_name()];
  for (const v1::Trial& trial : trials) {
    all.insert(trial.params().begin(), trial.params().end());
  }
  return OrderedNames(space, all);
}

std::string RoundedValue(const v1::ParameterValue& value) {
  return value.has_double_value() ? RoundedNumber(value.double_value())
                                  : ValueText(value);
}

std::vector<std::string> Assignments(
    const v1::Study& study, const v1::Trial& trial,
    std::string (*format)(const v1::ParameterValue&)) {
  std::vector<std::string> words =
      OrderedNames(study.config().hyperparameters(), trial.params());
  for (std::string& word : words) {
    word += "=" + PrintableWord(format(trial.params().at(word)));
  }
  return words;
}

std::string TrialTitle(const v1::Trial& trial) {
  std::string title = absl::StrCat("trial ", trial.id());
  if (!trial.display_name().empty()) {
    absl::StrAppend(&title, " (", Printable(trial.display_name()), ")");
  }
  return title;
}

std::string ParamsText(const v1::Study& study, const v1::Trial& trial) {
  return absl::StrJoin(Assignments(study, trial, RoundedValue), " ");
}

std::string OutcomeText(const v1::Study& study, const v1::Trial& trial) {
  std::string text = absl::StrCat(TrialTitle(trial), " ",
                                  v1::Trial::State_Name(trial.state()));
  if (trial.has_objective()) {
    absl::StrAppend(&text, ": ", MetricOf(study), "=",
                    RoundedNumber(trial.objective()));
  }
  if (!trial.reason().empty()) {
    absl::StrAppend(&text, trial.has_objective() ? "; " : ": ",
                    FirstLine(trial.reason()));
  }
  return Printable(text);
}

bool RunsInCopy(const v1::JobSpec& job, const v1::Trial& trial) {
  return job.has_source() || !job.function().empty() || trial.has_source() ||
         trial.working_dir().starts_with(os::kSiteRoot);
}

const std::string& LocationOf(const v1::Trial& trial) {
  return (trial.attempts().empty() ? v1::Attempt::default_instance()
                                   : *trial.attempts().rbegin())
      .location();
}

std::string SiteText(const v1::JobSpec& job) {
  const std::string& type = job.executor().type();
  std::vector<std::string> parts;
  if (type == "slurm") parts.emplace_back("in a Slurm job");
  if (type == "kubernetes") parts.emplace_back("in a pod");
  if (type == "worker") parts.emplace_back("on a worker");
  if (RunsInImage(job)) {
    // Until the study is created, the settings' image is not in the job.
    parts.push_back(ImageOf(job).empty()
                        ? "in the executor's image"
                        : "in the image " + PrintableWord(ImageOf(job)));
  }
  return absl::StrJoin(parts, ", ");
}

std::string SourceText(const v1::SourceSpec& source) {
  return source.git().empty() ? source.uri() : source.git();
}

std::string ReproductionCommand(const v1::JobSpec& job,
                                const v1::Trial& trial) {
  std::vector<std::string> words;
  if (!trial.working_dir().empty() && !RunsInCopy(job, trial)) {
    words = {"cd", PrintableWord(trial.working_dir()), "&&"};
  }
  for (const std::string& word : trial.command())
    words.push_back(PrintableWord(word));
  return absl::StrJoin(words, " ");
}

absl::Duration RunningTime(const v1::Trial& trial, absl::Time now) {
  return (trial.has_end_time() ? ToTime(trial.end_time()) : now) -
         ToTime(trial.start_time());
}

}  // namespace kriger::cli
