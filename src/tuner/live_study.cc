#include "tuner/live_study.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "tuner/stopping_conditions.h"

namespace kriger::tuner {

absl::StatusOr<std::shared_ptr<LiveStudy>> LiveStudy::Load(store::Store& store,
                                                           int64_t key) {
  ASSIGN_OR_RETURN(store::StoredStudy stored, store.LoadStudy(key));
  auto study = std::make_shared<LiveStudy>(store, key, std::move(stored));
  for (LiveTrial& trial : study->trials_) {
    if (HasEnded(trial.record.trial())) continue;
    ASSIGN_OR_RETURN(trial.measurements,
                     study->LoadMeasurements(trial.record.trial().id()));
  }
  return study;
}

LiveStudy::LiveStudy(store::Store& store, int64_t key,
                     store::StoredStudy stored)
    : store_(store),
      key_(key),
      uid_(stored.record.study().uid()),
      load_time_(absl::Now()),
      record_(std::move(stored.record)),
      config_(std::move(stored.config)),
      space_(spec()),
      objective_(spec()),
      points_in_space_(space_.CountPoints()),
      referee_(spec()),
      searcher_state_(std::move(stored.searcher_state)) {
  for (int state = v1::Trial::State_MIN; state <= v1::Trial::State_MAX;
       ++state) {
    ids_by_state_.try_emplace(static_cast<v1::Trial::State>(state));
  }
  for (TrialRecord& record : stored.trials) Put(std::move(record));
}

absl::Status LiveStudy::CheckExists() const {
  if (!deleted_) return absl::OkStatus();
  return absl::NotFoundError(
      absl::StrCat("study ", config_.name(), " has been deleted"));
}

void LiveStudy::SetDeleted(bool deleted) {
  deleted_ = deleted;
  NotifyChange();
}

absl::Status LiveStudy::CheckTrialExists(int64_t id) const {
  RETURN_IF_ERROR(CheckExists());
  if (id >= 1 && id <= std::ssize(trials_)) return absl::OkStatus();
  return absl::NotFoundError(
      absl::StrCat("study ", config_.name(), " has no trial ", id, ": it has ",
                   CountOf(std::ssize(trials_), "trial")));
}

const v1::Trial* LiveStudy::best() const {
  return best_id_ == 0 ? nullptr : &trial(best_id_).record.trial();
}

int64_t LiveStudy::RemainingTrials() const {
  const int64_t budget = spec().has_max_trials()
                             ? spec().max_trials()
                             : std::numeric_limits<int32_t>::max();
  return std::max<int64_t>(budget - CountedTrials(), 0);
}

bool LiveStudy::IsSpaceUsedUp() const {
  return searcher_ran_out_ ||
         static_cast<double>(tried_.size()) >= points_in_space_;
}

bool LiveStudy::MayMakeTrial() const {
  return RemainingTrials() > 0 && !IsSpaceUsedUp() &&
         MetCondition(*this) == v1::Study::STOPPING_CONDITION_UNSPECIFIED;
}

bool LiveStudy::HasTrialsToGive() const {
  return !ids(v1::Trial::QUEUED).empty() || MayMakeTrial();
}

v1::Study LiveStudy::View() const {
  v1::Study view = record_.study();
  *view.mutable_config() = config_;
  if (!HasEnded(view) && !waiting_for_.empty()) view.set_reason(waiting_for_);
  if (best() != nullptr) *view.mutable_best_trial() = *best();
  if (const auto savings = referee_.Savings()) {
    *view.mutable_savings() = *savings;
  }
  const auto count = [this](v1::Trial::State state) {
    return static_cast<int32_t>(ids(state).size());
  };
  v1::TrialCounts& counts = *view.mutable_counts();
  counts.set_queued(count(v1::Trial::QUEUED) + waiting_);
  counts.set_running(count(v1::Trial::RUNNING) - waiting_);
  counts.set_succeeded(count(v1::Trial::SUCCEEDED));
  counts.set_stopped(count(v1::Trial::STOPPED));
  counts.set_failed(count(v1::Trial::FAILED));
  counts.set_cancelled(count(v1::Trial::CANCELLED));
  counts.set_discarded(static_cast<int32_t>(discarded_));
  return view;
}

v1::Trial LiveStudy::View(int64_t id) const {
  const LiveTrial& live = trial(id);
  v1::Trial view = live.record.trial();
  if (!HasEnded(view)) objective_.Fill(live.measurements, view);
  if (live.record.run().is_waiting()) view.set_state(v1::Trial::QUEUED);
  return view;
}

absl::StatusOr<Measurements> LiveStudy::LoadMeasurements(int64_t id) const {
  ASSIGN_OR_RETURN(const auto reports, store_.LoadReports(key_, id));
  Measurements measurements;
  for (const store::StoredReport& stored : reports) {
    if (stored.attempt > trial(id).record.forgotten_attempts()) {
      measurements.Add(stored.report, stored.attempt);
    }
  }
  return measurements;
}

void LiveStudy::Apply(store::Change change) {
  NotifyChange();
  if (change.study) record_ = *std::move(change.study);
  if (change.config) {
    config_ = *std::move(change.config);
    referee_.Reconfigure(spec());
  }
  if (change.searcher_state)
    searcher_state_ = *std::move(change.searcher_state);
  for (auto& [id, record] : change.trials) Put(std::move(record));
  for (const auto& [id, attempt, report] : change.reports) {
    LiveTrial& live = trials_[id - 1];
    if (attempt <= live.record.forgotten_attempts()) continue;
    live.measurements.Add(report, attempt);
    live.version = version_;
    if (live.record.run().told_to_stop() && report.channel() == v1::RPC &&
        report.measurement().metrics().contains(objective_.metric())) {
      ++live.reports_after_verdict;
    }
  }
  for (const auto& [id, moved] : change.trials) {
    if (HasEnded(trial(id).record.trial())) {
      trials_[id - 1].measurements = Measurements();
    }
  }
}

void LiveStudy::Put(TrialRecord record) {
  const int64_t id = record.trial().id();
  if (id > std::ssize(trials_)) {
    // Without a search space, any parameters are at its one point.
    auto point = space_.dimensions() == 0
                     ? absl::StatusOr<Point>(Point())
                     : space_.Encode(record.trial().params());
    trials_.emplace_back();
    if (point.ok()) trials_.back().point = *std::move(point);
  } else {
    Index(trial(id), -1);
  }
  LiveTrial& live = trials_[id - 1];
  if (record.forgotten_attempts() != live.record.forgotten_attempts()) {
    live.measurements = Measurements();
  }
  if (!record.run().told_to_stop()) live.reports_after_verdict = 0;
  if (record.trial().discarded()) searcher_ran_out_ = false;
  live.record = std::move(record);
  live.version = version_;
  Index(live, +1);
  unobserved_.insert(id);
  if (IsLaunched(live.record)) {
    last_launch_ =
        std::max(last_launch_, ToTime(live.record.trial().start_time()));
  }

  const v1::Trial& changed = live.record.trial();
  if (id == best_id_) {
    ChooseBest();
  } else if (objective_.CanWin(changed) &&
             (best() == nullptr || objective_.Beats(changed, *best()))) {
    best_id_ = id;
  }
}

void LiveStudy::Index(const LiveTrial& live, int direction) {
  const v1::Trial& indexed = live.record.trial();
  if (indexed.discarded()) {
    discarded_ += direction;
    return;
  }
  referee_.Count(live.record, direction);
  if (live.record.run().is_waiting()) waiting_ += direction;
  if (direction > 0) {
    ids_by_state_[indexed.state()].insert(indexed.id());
    if (IsLaunched(live.record)) launched_.insert(indexed.id());
  } else {
    ids_by_state_[indexed.state()].erase(indexed.id());
    launched_.erase(indexed.id());
  }
  if (live.point && std::isfinite(points_in_space_)) {
    // NaN, which marks an inactive parameter, cannot be ordered.
    Point key = *live.point;
    std::replace_if(
        key.begin(), key.end(),
        [](double coordinate) { return std::isnan(coordinate); },
        std::numeric_limits<double>::infinity());
    if ((tried_[key] += direction) == 0) tried_.erase(key);
  }
}

void LiveStudy::ChooseBest() {
  best_id_ = 0;
  for (const LiveTrial& live : trials_) {
    const v1::Trial& candidate = live.record.trial();
    if (objective_.CanWin(candidate) &&
        (best() == nullptr || objective_.Beats(candidate, *best()))) {
      best_id_ = candidate.id();
    }
  }
}

void LiveStudy::SetWaitingFor(const std::string& reason) {
  if (reason == waiting_for_) return;
  waiting_for_ = reason;
  NotifyChange();
}

void LiveStudy::AwaitChange(std::unique_lock<std::mutex>& lock) {
  const int64_t seen = version_;
  changed_.wait(lock, [&] { return version_ != seen; });
}

void LiveStudy::NotifyChange() {
  ++version_;
  changed_.notify_all();
  for (const int fd : std::exchange(sleepers_, {})) eventfd_write(fd, 1);
}

}  // namespace kriger::tuner
