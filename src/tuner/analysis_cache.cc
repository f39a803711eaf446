#include "tuner/analysis_cache.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "base/status_macros.h"
#include "gp/backend.h"
#include "tuner/observations.h"

namespace kriger::tuner {
namespace {

using insight::Result;

constexpr size_t kMostEntries = 32;

// Changes whenever the evidence does.
struct Stamp {
  int32_t config_revision = 0;
  int64_t ends = 0;
  // The ends that left no result, or whose result has been taken back.
  int64_t voids = 0;

  bool operator==(const Stamp&) const = default;
};

Stamp StampOf(const LiveStudy& study) {
  const int64_t ends = study.record().last_end_order();
  return {study.record().study().config_revision(), ends,
          ends - std::ssize(study.ids(v1::Trial::SUCCEEDED)) -
              std::ssize(study.ids(v1::Trial::STOPPED)) -
              std::ssize(study.ids(v1::Trial::FAILED))};
}

bool IsRoughlyAsFresh(const Stamp& then, const Stamp& now) {
  return then.config_revision == now.config_revision &&
         then.voids == now.voids && now.ends - then.ends <= then.ends / 4;
}

// None if the trial teaches nothing.
std::optional<Result> ResultOf(const LiveStudy& study, int64_t id,
                               const std::string& metric) {
  using Outcome = search::Observation::Outcome;
  const v1::Trial& trial = study.trial(id).record.trial();
  search::Observation seen = ObservationOf(study, id);
  if (trial.discarded() || seen.outcome == Outcome::kUninformative) {
    return std::nullopt;
  }
  Result result{.trial_id = id,
                .point = std::move(seen.point),
                .value = NAN,
                .is_feasible = trial.violations().empty(),
                .is_rerun = trial.origin() == v1::Trial::CONFIRMATION};
  if (seen.outcome == Outcome::kFailed) {
    result.kind = Result::Kind::kFailed;
    result.reason = trial.reason();
    return result;
  }
  if (seen.outcome == Outcome::kStoppedEarly) {
    result.kind = Result::Kind::kUnfinished;
  }
  if (metric == study.objective().metric() && trial.has_objective()) {
    result.value = study.objective().Value(seen.score);
  } else if (trial.outcomes().contains(metric)) {
    result.value = trial.outcomes().at(metric);
  } else if (trial.metrics().contains(metric)) {
    result.value = trial.metrics().at(metric);
  }
  return result;
}

insight::Evidence EvidenceOf(const LiveStudy& study,
                             const std::string& metric) {
  const std::vector<const v1::Trial*> leaders = study.Leaders();
  std::vector<std::pair<int64_t, int64_t>> ended;
  for (const LiveTrial& live : study.trials()) {
    if (!HasEnded(live.record.trial())) continue;
    ended.emplace_back(live.record.end_order(), live.record.trial().id());
  }
  std::ranges::sort(ended);
  insight::Evidence evidence{
      .study = study.config().name(),
      .spec = study.spec(),
      .metric = metric,
      .is_space_used_up =
          study.IsSpaceUsedUp() && ended.size() == study.trials().size()};
  evidence.results.reserve(ended.size());
  for (const auto& [order, id] : ended) {
    std::optional<Result> result = ResultOf(study, id, metric);
    if (!result) continue;
    result->is_in_pareto_set =
        std::ranges::count(leaders, id, &v1::Trial::id) > 0;
    evidence.results.push_back(*std::move(result));
  }
  return evidence;
}

}  // namespace

struct AnalysisCache::Entry {
  // These three never change.
  std::string uid;
  std::string metric;
  Freshness freshness = Freshness::kExact;

  std::mutex mutex;
  // These describe the study when its evidence was copied.
  int64_t version = 0;
  Stamp stamp;
  std::optional<insight::Analysis> analysis;
};

std::shared_ptr<AnalysisCache::Entry> AnalysisCache::Find(
    const std::string& uid, const std::string& metric, Freshness freshness) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(entries_, [&](const auto& entry) {
    return entry->uid == uid && entry->metric == metric &&
           entry->freshness == freshness;
  });
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
  } else {
    Entry& entry = *entries_.emplace_front(std::make_shared<Entry>());
    entry.uid = uid;
    entry.metric = metric;
    entry.freshness = freshness;
    if (entries_.size() > kMostEntries) entries_.pop_back();
  }
  return entries_.front();
}

absl::StatusOr<AnalysisCache::Lease> AnalysisCache::Get(
    LiveStudy& study, const std::string& metric, Freshness freshness,
    int64_t best_id) {
  auto study_lock = study.Lock();
  const int64_t version = study.version();
  const Stamp stamp = StampOf(study);
  const bool may_be_rough =
      freshness == Freshness::kRough && study.state() == v1::Study::ACTIVE;
  study_lock.unlock();

  const std::shared_ptr<Entry> entry = Find(study.uid(), metric, freshness);
  std::unique_lock lock(entry->mutex);
  const auto will_do = [&] {
    if (entry->version >= version || entry->stamp == stamp) return true;
    if (!may_be_rough || !IsRoughlyAsFresh(entry->stamp, stamp)) return false;
    const insight::Noise* noise = entry->analysis->noise();
    return noise == nullptr || noise->Knows(best_id);
  };
  if (!entry->analysis || !will_do()) {
    ASSIGN_OR_RETURN(gp::Backend backend, gp::Backend::Load());
    study_lock.lock();
    entry->version = study.version();
    entry->stamp = StampOf(study);
    insight::Evidence evidence = EvidenceOf(study, metric);
    study_lock.unlock();
    entry->analysis.emplace(std::move(evidence), std::move(backend));
  }
  return Lease{{entry, &*entry->analysis}, std::move(lock)};
}

}  // namespace kriger::tuner
