// Makes, keeps and loads the plans of jobs.

#ifndef KRIGER_TUNER_PLANS_H_
#define KRIGER_TUNER_PLANS_H_

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "job/plan_folder.h"
#include "job/planning/submitter.h"
#include "kriger/internal/plan.pb.h"
#include "kriger/internal/settings.pb.h"
#include "kriger/v1/config.pb.h"
#include "kriger/v1/study.pb.h"
#include "os/environment.h"
#include "os/home.h"
#include "tuner/registry.h"
#include "tuner/study_files.h"

namespace kriger::tuner {

// Reads the settings of the user with this environment.
using SettingsReader =
    std::function<absl::StatusOr<internal::Settings>(const os::Environment&)>;

struct Plan {
  internal::JobPlan contents;
  job::PlanFolder folder;
};

// A plan that no study has yet. Its files go with it, unless it is kept.
class StagedPlan {
 public:
  explicit StagedPlan(const os::Home& home);
  StagedPlan(const StagedPlan&) = delete;
  StagedPlan& operator=(const StagedPlan&) = delete;
  ~StagedPlan();

  const Plan& plan() const { return plan_; }
  // Empty for a job that needs no plan.
  std::string id() const;

  // Puts the contents, and the folder's files, on the disk for good.
  absl::Status Seal(internal::JobPlan contents);
  // Moves it to the study's files.
  absl::Status Keep(const StudyFiles& files);

 private:
  const std::string id_;
  const std::string staging_folder_;
  Plan plan_;
};

// Planning can take minutes, so no lock may be held. Thread-safe.
class Planner {
 public:
  // Clears what a crash has left staged.
  Planner(os::Home home, Registry& registry, SettingsReader read_settings,
          std::function<absl::Status()> check_interrupt);

  absl::StatusOr<job::Submitter> SubmitterOf(const v1::JobSpec& job,
                                             os::Environment environment,
                                             std::string working_dir) const;

  // With a `run`, plans only what that replaces.
  absl::StatusOr<std::unique_ptr<StagedPlan>> Stage(
      job::Submitter& submitter, const v1::JobSpec& job,
      const v1::RunSpec* run = nullptr) const;

 private:
  const os::Home home_;
  Registry& registry_;
  const SettingsReader read_settings_;
  const std::function<absl::Status()> check_interrupt_;
};

// An empty id gives the empty plan.
absl::StatusOr<Plan> LoadPlan(const StudyFiles& files, const std::string& id);

// The study's plan with what a run's own replaces.
absl::StatusOr<Plan> WithRunPlan(Plan plan, const StudyFiles& files,
                                 const std::string& run_plan_id);

// Of the snapshot, or of the code in place.
std::string FingerprintOf(const Plan& plan, const v1::JobSpec& job);

// Sets what clients see of a study's plan.
void ShowPlan(const Plan& plan, const v1::JobSpec& job, v1::Study& study);

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_PLANS_H_
