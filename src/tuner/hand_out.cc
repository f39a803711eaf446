#include "tuner/hand_out.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/status_macros.h"
#include "search/searcher.h"
#include "tuner/observations.h"
#include "tuner/stopping_conditions.h"
#include "tuner/study_ending.h"
#include "tuner/warm_start.h"

namespace kriger::tuner {
namespace {

using search::Observation;

// What the searcher has yet to hear, copied so that it can be told unlocked.
struct Snapshot {
  std::vector<Observation> observed;
  std::vector<int64_t> forgotten;
  search::SuggestRequest request;
};

Snapshot TakeSnapshot(LiveStudy& study, bool everything, int count) {
  std::set<int64_t> ids = study.TakeUnobserved();
  for (int64_t id = 1; everything && id <= std::ssize(study.trials()); ++id) {
    ids.insert(ids.end(), id);
  }
  Snapshot snapshot;
  snapshot.request = {.count = count,
                      .next_trial_id = std::ssize(study.trials()) + 1,
                      .remaining_trials = study.RemainingTrials()};
  if (const absl::Time end = Deadline(study); end != absl::InfiniteFuture()) {
    snapshot.request.remaining_seconds =
        std::max(absl::ToDoubleSeconds(end - absl::Now()), 0.0);
  }
  for (const int64_t id : ids) {
    if (study.trial(id).record.trial().discarded()) {
      snapshot.forgotten.push_back(id);
    } else {
      snapshot.observed.push_back(ObservationOf(study, id));
    }
  }
  return snapshot;
}

absl::StatusOr<std::unique_ptr<search::Searcher>> RestoreSearcher(
    const LiveStudy& study, const v1::HyperparameterSpec& spec,
    const std::string& state) {
  if (spec.warm_start().empty()) return search::MakeSearcher(spec, state);
  ASSIGN_OR_RETURN(const internal::WarmStart warm_start,
                   study.store().LoadWarmStart(study.key()));
  return search::MakeSearcher(spec, state, PlaceInSpace(warm_start, spec));
}

// Releases `lock` while the searcher works.
absl::StatusOr<std::vector<Point>> Suggest(LiveStudy& study, int count,
                                           std::unique_lock<std::mutex>& lock) {
  std::unique_ptr<search::Searcher>& searcher = study.search_turn().searcher;
  const bool is_new = searcher == nullptr;
  if (is_new) {
    // Only an edit could make these stale, and that waits for the turn.
    // NOLINTBEGIN(performance-unnecessary-copy-initialization): used unlocked.
    const v1::HyperparameterSpec spec = study.spec();
    const std::string state = study.searcher_state();
    // NOLINTEND(performance-unnecessary-copy-initialization)
    lock.unlock();
    auto made = RestoreSearcher(study, spec, state);
    lock.lock();
    ASSIGN_OR_RETURN(searcher, std::move(made));
  }
  const Snapshot snapshot = TakeSnapshot(study, is_new, count);
  lock.unlock();
  for (const int64_t id : snapshot.forgotten) searcher->Forget(id);
  for (const Observation& seen : snapshot.observed) searcher->Observe(seen);
  std::vector<Point> points = searcher->Suggest(snapshot.request);
  lock.lock();
  return points;
}

// How many new trials it takes to hand out `count`, within the budget.
int NewTrialsWanted(const LiveStudy& study, int count) {
  if (study.state() != v1::Study::ACTIVE || !study.MayMakeTrial()) return 0;
  return static_cast<int>(std::clamp<int64_t>(count - std::ssize(study.queue()),
                                              0, study.RemainingTrials()));
}

}  // namespace

absl::StatusOr<std::vector<int64_t>> HandOut(LiveStudy& study,
                                             const HandOutRequest& request) {
  SearchTurn& turn = study.search_turn();
  const std::lock_guard turn_lock(turn.mutex);
  auto lock = study.Lock();
  ASSIGN_OR_RETURN(auto earlier, FindEarlierCall(study, request.request_id));
  if (earlier) return *std::move(earlier);

  RETURN_IF_ERROR(CancelForbidden(study));

  // A searcher whose work was not stored would differ from one that a restart
  // rebuilds, so it is dropped.
  bool has_searched = false;
  absl::Cleanup drop_searcher = [&] {
    if (has_searched) turn.searcher.reset();
  };
  // The queue and the budget can change while the searcher works.
  std::vector<Point> points;
  bool ran_out = false;
  while (!ran_out &&
         std::ssize(points) < NewTrialsWanted(study, request.count)) {
    const int wanted = NewTrialsWanted(study, request.count);
    has_searched = true;
    ASSIGN_OR_RETURN(points, Suggest(study, wanted, lock));
    ran_out = std::ssize(points) < wanted;
  }
  std::vector<int64_t> ids;
  if (study.state() != v1::Study::ACTIVE) return ids;
  const size_t usable = NewTrialsWanted(study, request.count);
  ran_out = ran_out && points.size() <= usable;
  points.resize(std::min(points.size(), usable));

  Draft draft(study);
  for (const int64_t id : study.queue()) {
    if (std::ssize(ids) == request.count) break;
    if (study.space().Allows(study.trial(id).point)) ids.push_back(id);
  }
  for (const Point& point : points) {
    v1::Trial& trial =
        *draft.AddTrial({}, v1::Trial::SUGGESTED).mutable_trial();
    // Moved in, since copying a map costs as much as making it.
    *trial.mutable_params() = study.space().Decode(point);
    ids.push_back(trial.id());
  }
  for (const int64_t id : ids) request.start(draft, draft.EditTrial(id));
  if (has_searched) draft.SetSearcherState(turn.searcher->SaveState());
  draft.KeepReceipt(request.request_id, ids);
  RETURN_IF_ERROR(draft.Commit(request.durability));
  std::move(drop_searcher).Cancel();
  if (ran_out) study.MarkSpaceUsedUp();
  return ids;
}

absl::StatusOr<ParamMap> FirstSuggestion(
    const v1::HyperparameterSpec& spec, const internal::WarmStart& warm_start) {
  ASSIGN_OR_RETURN(
      const auto searcher,
      search::MakeSearcher(spec, "", PlaceInSpace(warm_start, spec)));
  // A space without parameters has the empty point.
  const std::vector<Point> points =
      searcher->Suggest({.remaining_trials = std::max(spec.max_trials(), 1)});
  if (points.empty()) {
    return absl::InvalidArgumentError(
        "the search finds no point that meets parameterConstraints; loosen "
        "them");
  }
  return SearchSpace(spec).Decode(points.front());
}

}  // namespace kriger::tuner
