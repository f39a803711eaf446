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
      criteria_(spec()),
      points_in_space_(space_.CountPoints()),
      referee_(spec()),
      searcher_state_(std::move(stored.searcher_state)) {
  for (int state = v1::Trial::State_MIN; state <= v1::Trial::State_MAX;
       ++state) {
    ids_by_state_.try_emplace(static_cast<v1::Trial::State>(state));
  }
  confirmations_by_state_ = ids_by_state_;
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

int32_t LiveStudy::Count(v1::Trial::State state) const {
  return static_cast<int32_t>(ids(state).size() - confirmations(state).size());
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
  return !is_confirming() && RemainingTrials() > 0 && !IsSpaceUsedUp() &&
         MetCondition(*this) == v1::Study::STOPPING_CONDITION_UNSPECIFIED;
}

bool LiveStudy::HasTrialsToGive() const {
  return !queue().empty() || MayMakeTrial();
}

v1::Study LiveStudy::View() const {
  v1::Study view = record_.study();
  *view.mutable_config() = config_;
  if (!HasEnded(view) && !waiting_for_.empty()) view.set_reason(waiting_for_);
  if (best() != nullptr) *view.mutable_best_trial() = *best();
  if (criteria_.has_trade_off()) {
    for (const v1::Trial* leader : Leaders()) {
      view.add_pareto_trial_ids(leader->id());
    }
  }
  // It is kept for the study's clock, which stands meanwhile.
  if (is_confirming()) view.clear_end_time();
  if (const auto savings = referee_.Savings()) {
    *view.mutable_savings() = *savings;
  }
  v1::TrialCounts& counts = *view.mutable_counts();
  counts.set_queued(Count(v1::Trial::QUEUED) + waiting_);
  counts.set_running(Count(v1::Trial::RUNNING) - waiting_);
  counts.set_succeeded(Count(v1::Trial::SUCCEEDED));
  counts.set_stopped(Count(v1::Trial::STOPPED));
  counts.set_failed(Count(v1::Trial::FAILED));
  counts.set_cancelled(Count(v1::Trial::CANCELLED));
  counts.set_infeasible(infeasible_);
  counts.set_confirmations(confirmation_count_);
  counts.set_discarded(static_cast<int32_t>(discarded_));
  return view;
}

v1::Trial LiveStudy::View(int64_t id) const {
  const LiveTrial& live = trial(id);
  v1::Trial view = live.record.trial();
  if (!HasEnded(view)) {
    objective().Fill(live.measurements, view);
    criteria_.Assess(view);
  }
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
  if (change.searcher_state)
    searcher_state_ = *std::move(change.searcher_state);
  for (auto& [id, record] : change.trials) Put(std::move(record));
  if (change.config) Reconfigure(*std::move(change.config));
  for (const auto& [id, attempt, report] : change.reports) {
    LiveTrial& live = trials_[id - 1];
    if (attempt <= live.record.forgotten_attempts()) continue;
    live.measurements.Add(report, attempt);
    live.version = version_;
    if (live.record.run().told_to_stop() && report.channel() == v1::RPC &&
        report.measurement().metrics().contains(objective().metric())) {
      ++live.reports_after_verdict;
    }
  }
  for (const auto& [id, moved] : change.trials) {
    if (HasEnded(trial(id).record.trial())) {
      trials_[id - 1].measurements = Measurements();
    }
  }
}

void LiveStudy::Reconfigure(v1::StudyConfig config) {
  for (const LiveTrial& live : trials_) Index(live, -1);
  config_ = std::move(config);
  space_ = SearchSpace(spec());
  points_in_space_ = space_.CountPoints();
  criteria_ = Criteria(spec());
  referee_.Reconfigure(spec());
  searcher_ran_out_ = false;
  for (LiveTrial& live : trials_) {
    v1::Trial& assessed = *live.record.mutable_trial();
    const auto violations = assessed.violations();
    const size_t outcomes = assessed.outcomes().size();
    criteria_.Assess(assessed);
    if (outcomes != assessed.outcomes().size() ||
        !std::ranges::equal(violations, assessed.violations())) {
      live.version = version_;
    }
    Locate(live);
    Index(live, +1);
  }
  RankAll();
}

void LiveStudy::Locate(LiveTrial& live) const {
  const ParamMap& params = live.record.trial().params();
  // Without a search space, any parameters are at its one point.
  auto point = space_.dimensions() == 0 ? absl::StatusOr<Point>(Point())
                                        : space_.Encode(params);
  live.is_inside = point.ok();
  live.point = point.ok() ? *std::move(point) : space_.EncodeLoosely(params);
}

void LiveStudy::Put(TrialRecord record) {
  const int64_t id = record.trial().id();
  const bool is_new = id > std::ssize(trials_);
  if (is_new) {
    trials_.emplace_back();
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
  criteria_.Assess(*live.record.mutable_trial());
  // Parameters change only along with the config.
  if (is_new) Locate(live);
  Index(live, +1);
  unobserved_.insert(id);
  if (IsLaunched(live.record)) {
    last_launch_ =
        std::max(last_launch_, ToTime(live.record.trial().start_time()));
  }

  if (standings_.Leads(id)) {
    RankAll();
  } else {
    standings_.Offer(criteria_, live.record.trial());
  }
}

void LiveStudy::Index(const LiveTrial& live, int direction) {
  const v1::Trial& indexed = live.record.trial();
  if (indexed.discarded()) {
    discarded_ += direction;
    return;
  }
  referee_.Count(live.record, direction);
  const auto file = [&](std::set<int64_t>& set) {
    if (direction > 0) {
      set.insert(indexed.id());
    } else {
      set.erase(indexed.id());
    }
  };
  file(ids_by_state_[indexed.state()]);
  if (IsLaunched(live.record)) file(launched_);
  if (indexed.origin() == v1::Trial::CONFIRMATION) {
    file(confirmations_by_state_[indexed.state()]);
    confirmation_count_ += direction;
    return;
  }
  if (live.record.run().is_waiting()) waiting_ += direction;
  if (HasEnded(indexed) && !indexed.violations().empty()) {
    infeasible_ += direction;
  }
  if (live.is_inside && std::isfinite(points_in_space_)) {
    // NaN, which marks an inactive parameter, cannot be ordered.
    Point key = live.point;
    std::replace_if(
        key.begin(), key.end(),
        [](double coordinate) { return std::isnan(coordinate); },
        std::numeric_limits<double>::infinity());
    if ((tried_[key] += direction) == 0) tried_.erase(key);
  }
}

void LiveStudy::RankAll() {
  standings_.Clear();
  for (const LiveTrial& live : trials_) {
    standings_.Offer(criteria_, live.record.trial());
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
