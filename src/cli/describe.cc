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
#include "study/criteria.h"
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

bool IsWinner(const v1::Study& study, const v1::Trial& trial) {
  return (HasWinner(study) && trial.id() == study.best_trial().id()) ||
         std::ranges::count(study.pareto_trial_ids(), trial.id()) > 0;
}

std::vector<std::string> JudgedMetrics(const v1::Study& study) {
  return Criteria(study.config().hyperparameters()).metrics();
}

std::vector<std::string> JudgedValues(const v1::Study& study,
                                      const v1::Trial& trial,
                                      std::string (*format)(double)) {
  std::vector<std::string> values;
  for (const std::string& metric : JudgedMetrics(study)) {
    if (trial.outcomes().contains(metric)) {
      values.push_back(metric + "=" + format(trial.outcomes().at(metric)));
    } else if (metric == MetricOf(study) && trial.has_objective()) {
      values.push_back(metric + "=" + format(trial.objective()));
    }
  }
  return values;
}

std::string NoBestReason(const v1::Study& study) {
  if (study.counts().infeasible() > 0) {
    return absl::StrCat("no trial is feasible; ",
                        CountOf(study.counts().infeasible(), "result"),
                        " broke metricConstraints");
  }
  if (MetricOf(study).empty()) return "it has no objective";
  return "none has ended with a value of " +
         (HasTradeOff(study) ? "every objective" : MetricOf(study));
}

std::string EstimateText(const v1::Estimate& estimate) {
  std::string text = RoundedNumber(estimate.value());
  if (estimate.has_low()) {
    absl::StrAppend(&text, " (", RoundedNumber(estimate.low()), " to ",
                    RoundedNumber(estimate.high()), ")");
  }
  return text;
}

std::string GoalText(const v1::Study& study) {
  if (MetricOf(study).empty()) return "";
  const Criteria criteria(study.config().hyperparameters());
  return absl::StrJoin(criteria.objectives(), " and ",
                       [](std::string* out, const Objective& objective) {
                         *out +=
                             objective.Score(1) > 0 ? "maximize " : "minimize ";
                         *out += objective.metric();
                       });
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
  std::string text = parts.empty() ? "none" : absl::StrJoin(parts, ", ");
  if (counts.infeasible() > 0) {
    absl::StrAppend(&text, " (", counts.infeasible(), " infeasible)");
  }
  if (counts.confirmations() > 0) {
    absl::StrAppend(&text, ", and ", CountOf(counts.confirmations(), "rerun"));
  }
  return text;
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
  } else if (trial.confirms() > 0) {
    absl::StrAppend(&title, " (rerun of ", trial.confirms(), ")");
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
    absl::StrAppend(
        &text, ": ",
        absl::StrJoin(JudgedValues(study, trial, RoundedNumber), " "));
  }
  if (!trial.violations().empty()) {
    absl::StrAppend(&text,
                    "; infeasible: ", absl::StrJoin(trial.violations(), ", "));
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
