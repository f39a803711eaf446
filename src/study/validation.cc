#include "study/validation.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "study/validation_parts.h"

namespace kriger {
namespace {

using validation::CheckCount;
using validation::HasControlCharacter;
using validation::Place;
using validation::Quoted;
using Space = v1::HyperparameterSpec;

// Leaves room for a suffix within a file name's 255 bytes.
constexpr size_t kMaxStudyNameBytes = 200;
constexpr int kMaxWarmStarts = 20;

std::string StudyNameFault(absl::string_view name) {
  if (name.empty()) return "is empty; give a name such as mnist-lr";
  if (name.size() > kMaxStudyNameBytes) {
    return absl::StrCat("is too long; shorten it to ", kMaxStudyNameBytes,
                        " bytes");
  }
  if (!IsUtf8(name)) return "is not UTF-8 text; convert it";
  if (HasControlCharacter(name)) return "has a control character; remove it";
  if (absl::StrContains(name, '/')) return "has a slash; use a dash instead";
  if (name.front() == '.' || name.front() == '-') {
    return "starts with a dot or a dash; start it with a letter or a digit";
  }
  if (name.front() == ' ' || name.back() == ' ') {
    return "starts or ends with a space; remove it";
  }
  return "";
}

void CheckLabels(const v1::StudyConfig& config, const Place& place) {
  for (const std::string& key : validation::SortedKeys(config.labels())) {
    if (key.empty() || HasControlCharacter(key)) {
      place.Key(key).Error(Quoted(key),
                           " cannot name a label; use printable text");
    }
  }
}

bool HasModel(const Space& space) {
  return space.algorithm() == Space::ALGORITHM_UNSPECIFIED &&
         !space.params().empty();
}

void CheckWarmStart(Space& space, const Place& block) {
  auto& sources = *space.mutable_warm_start();
  if (const std::string& job = space.resume_previous_job_id();
      !job.empty() && std::ranges::count(sources, job) == 0) {
    space.add_warm_start(job);
  }
  space.clear_resume_previous_job_id();
  const Place place = block.Key("warmStart");
  if (sources.size() > kMaxWarmStarts) {
    place.Error("warmStart has ", sources.size(), " items; give at most ",
                kMaxWarmStarts);
    return;
  }
  for (int index = 0; index < sources.size(); ++index) {
    if (std::ranges::count(sources, sources[index]) > 1) {
      place.Error("warmStart has ", Quoted(sources[index]),
                  " twice; remove one");
    } else if (!sources[index].starts_with('/')) {
      const absl::Status named = CheckStudyName(sources[index]);
      if (!named.ok()) place.Item(index).Error(named.message());
    }
  }
  if (!sources.empty() && !HasModel(space)) {
    place.Warn(
        "warmStart has no effect without params and the default "
        "algorithm");
  }
}

void CheckTimeAwareness(const Space& space, const Place& place) {
  if (space.time_aware() && !HasModel(space)) {
    place.Warn(
        "timeAware has no effect without params and the default "
        "algorithm");
  }
}

void CheckBudget(Space& space, const Place& place) {
  if (!space.has_max_trials() && !space.params().empty()) {
    space.set_max_trials(1);
    place.Key("maxTrials")
        .Warn(
            "maxTrials is not set, so the study has only 1 trial; set it to "
            "the number of trials that you can afford");
  }
  if (!space.has_max_parallel_trials()) space.set_max_parallel_trials(1);
  if (space.has_max_trials()) {
    CheckCount(space.max_trials(), 1, place.Key("maxTrials"));
  }
  CheckCount(space.max_parallel_trials(), 1, place.Key("maxParallelTrials"));
  CheckCount(space.max_failed_trials(), 0, place.Key("maxFailedTrials"));
}

absl::StatusOr<std::vector<std::string>> WarningsOf(
    const std::vector<Problem>& problems) {
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
  for (const Problem& problem : problems) {
    (problem.severity == Problem::Severity::kError ? errors : warnings)
        .push_back(absl::StrCat(validation::OneLine(problem.path),
                                problem.path.empty() ? "" : ": ",
                                problem.message));
  }
  if (errors.empty()) return warnings;
  return absl::InvalidArgumentError(absl::StrJoin(errors, "\n"));
}

}  // namespace

std::vector<Problem> CheckAndNormalize(v1::StudyConfig& config,
                                       const Machines& machines) {
  validation::Findings findings;
  const Place root(findings);
  validation::CheckFields(config, root);
  if (!config.name().empty()) {
    const absl::Status named = CheckStudyName(config.name());
    if (!named.ok()) root.Key("name").Error(named.message());
  }
  CheckLabels(config, root.Key("labels"));
  Space& space = *config.mutable_hyperparameters();
  const Place block = root.Key("hyperparameters");
  validation::CheckObjectives(space, block);
  CheckBudget(space, block);
  validation::CheckStopping(space, block);
  validation::CheckParameters(space, block.Key("params"));
  validation::CheckParameterConstraints(space, block);
  CheckWarmStart(space, block);
  CheckTimeAwareness(space, block.Key("timeAware"));
  validation::CheckJob(config, machines, root.Key("job"));
  validation::CheckPassedNames(config, root);
  return std::move(findings.problems);
}

std::vector<Problem> CheckAndNormalize(v1::RunSpec& run) {
  validation::Findings findings;
  const Place root(findings);
  validation::CheckFields(run, root);
  if (run.name().size() > kMaxStudyNameBytes ||
      HasControlCharacter(run.name())) {
    root.Key("name").Error(Quoted(run.name()),
                           " cannot name a run; use printable text of up to ",
                           kMaxStudyNameBytes, " bytes");
  }
  if (run.has_source()) {
    validation::CheckSource(*run.mutable_source(), root.Key("source"));
  }
  validation::CheckInputs(*run.mutable_inputs(), root.Key("inputs"));
  return std::move(findings.problems);
}

absl::StatusOr<std::vector<std::string>> Normalize(v1::StudyConfig& config) {
  return WarningsOf(CheckAndNormalize(config));
}

absl::StatusOr<std::vector<std::string>> Normalize(v1::RunSpec& run) {
  return WarningsOf(CheckAndNormalize(run));
}

absl::Status CheckStudyName(absl::string_view name) {
  const std::string fault = StudyNameFault(name);
  if (fault.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the study name ", Quoted(name), " ", fault));
}

}  // namespace kriger
