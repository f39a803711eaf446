#include "tuner/standings.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kriger::tuner {

void Standings::Offer(const Criteria& criteria, const v1::Trial& trial) {
  const Objective& first = criteria.objectives().front();
  if (!first.CanWin(trial)) return;
  const bool beats_best = best_ == nullptr || first.Beats(trial, *best_);
  if (!criteria.has_trade_off()) {
    if (!beats_best) return;
    leaders_ = {{trial.id(), {&trial}}};
    best_ = &trial;
    return;
  }
  std::vector<double> scores = criteria.Scores(trial.metrics());
  if (!std::ranges::all_of(scores, [](double x) { return std::isfinite(x); })) {
    return;
  }
  if (best_ != nullptr && HasFinalValue(trial) != HasFinalValue(*best_)) {
    if (!beats_best) return;
    Clear();
  }
  if (std::ranges::any_of(leaders_, [&](const auto& leader) {
        return Dominates(leader.second.scores, scores);
      })) {
    return;
  }
  std::erase_if(leaders_, [&](const auto& leader) {
    return Dominates(scores, leader.second.scores);
  });
  leaders_[trial.id()] = {&trial, std::move(scores)};
  // It may have ousted the best, and yet tie with other leaders.
  best_ = &trial;
  for (const auto& [id, leader] : leaders_) {
    if (first.Beats(*leader.trial, *best_)) best_ = leader.trial;
  }
}

std::vector<const v1::Trial*> Standings::Leaders(
    const Criteria& criteria) const {
  std::vector<const v1::Trial*> trials;
  trials.reserve(leaders_.size());
  for (const auto& [id, leader] : leaders_) trials.push_back(leader.trial);
  std::ranges::sort(trials, [&](const v1::Trial* a, const v1::Trial* b) {
    return criteria.objectives().front().Beats(*a, *b);
  });
  return trials;
}

}  // namespace kriger::tuner
