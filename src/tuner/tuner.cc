#include "tuner/tuner.h"

#include <algorithm>
#include <utility>

#include "base/status_macros.h"
#include "executor/executors.h"
#include "study/names.h"
#include "tuner/analysis_cache.h"
#include "tuner/stopping_conditions.h"
#include "tuner/study_ending.h"

namespace kriger::tuner {

absl::StatusOr<std::unique_ptr<Tuner>> Tuner::Open(
    const os::Home& home, const std::string& program_dir,
    SettingsReader read_settings, std::function<void()> guard) {
  std::unique_ptr<Tuner> tuner(new Tuner(home));
  ASSIGN_OR_RETURN(tuner->store_,
                   store::Store::Open(home.database(), std::move(guard)));
  ASSIGN_OR_RETURN(tuner->registry_, Registry::Load(*tuner->store_));
  tuner->analyses_ = std::make_shared<AnalysisCache>();
  Agenda& agenda = tuner->agenda_;
  ASSIGN_OR_RETURN(
      tuner->executor_,
      executor::MakeExecutors(
          {.home = home,
           .supervisor_path = program_dir + "/kriger-supervisor",
           .notify =
               [&agenda](const std::string& id) { agenda.AddAttempt(id); },
           .workers = tuner->workers_}));
  tuner->planner_ = std::make_unique<Planner>(
      home, *tuner->registry_, std::move(read_settings),
      [self = tuner.get()] { return self->CheckNotInterrupted(); });
  tuner->launcher_ =
      std::make_unique<Launcher>(home, program_dir, *tuner->executor_);
  tuner->scheduler_ = std::make_unique<Scheduler>(
      agenda, *tuner->launcher_, *tuner->executor_, tuner->registry_->Loaded());
  return tuner;
}

bool Tuner::HasUnfinishedWork() {
  return std::ranges::any_of(registry_->Loaded(), [](const StudyPtr& study) {
    const auto lock = study->Lock();
    return study->has_command() && !HasEnded(study->record().study());
  });
}

absl::StatusOr<bool> Tuner::HasJob(const std::string& name) {
  const absl::StatusOr<TrialPath> trial = ParseTrialName(name);
  ASSIGN_OR_RETURN(const Locked locked,
                   LockStudy(trial.ok() ? trial->study_name : name));
  return locked.study->has_command();
}

std::vector<v1::Study> Tuner::UnfinishedStudies() {
  std::vector<v1::Study> views;
  for (const StudyPtr& study : registry_->Loaded()) {
    const auto lock = study->Lock();
    if (!HasEnded(study->record().study())) views.push_back(study->View());
  }
  return views;
}

void Tuner::Interrupt() {
  interrupted_ = true;
  workers_->Interrupt();
  for (const StudyPtr& study : registry_->Loaded()) {
    const auto lock = study->Lock();
    study->NotifyChange();
  }
}

absl::Status Tuner::CheckNotInterrupted() const {
  return interrupted_ ? absl::AbortedError("the server was shut down")
                      : absl::OkStatus();
}

absl::StatusOr<Tuner::Locked> Tuner::LockStudy(const std::string& study_name) {
  ASSIGN_OR_RETURN(const StudyPtr study, registry_->Find(study_name));
  Locked locked{study, study->Lock()};
  RETURN_IF_ERROR(study->CheckExists());
  return locked;
}

absl::StatusOr<Tuner::Locked> Tuner::LockTrial(const std::string& trial_name) {
  ASSIGN_OR_RETURN(const TrialPath path, ParseTrialName(trial_name));
  ASSIGN_OR_RETURN(Locked locked, LockStudy(path.study_name));
  RETURN_IF_ERROR(locked.study->CheckTrialExists(path.trial_id));
  locked.trial_id = path.trial_id;
  return locked;
}

absl::Status Tuner::Commit(const StudyPtr& study, Draft& draft) {
  RETURN_IF_ERROR(draft.CheckCanRun());
  RETURN_IF_ERROR(draft.Commit(Durability::kSurvivesPowerCut));
  FollowUp(study);
  return absl::OkStatus();
}

void Tuner::FollowUp(const StudyPtr& study) {
  // If settling fails, the scheduler tries it again.
  if (!Settle(*study).ok() || study->has_command()) agenda_.AddStudy(study);
  agenda_.AddStudy(study, Deadline(*study));
}

absl::Status Tuner::Await(Locked& locked, const std::function<bool()>& done) {
  while (!done()) {
    RETURN_IF_ERROR(CheckNotInterrupted());
    RETURN_IF_ERROR(locked.study->CheckExists());
    locked.study->AwaitChange(locked.lock);
  }
  return absl::OkStatus();
}

}  // namespace kriger::tuner
