#include "search/time_budget.h"

#include <algorithm>
#include <cmath>

namespace kriger::search {
namespace {

// The weight of each new trial in the moving average of their seconds.
constexpr double kRecentWeight = 0.2;

// At first a trial is judged by its gain per second. Later its time counts for
// less, since the best result may be a slow one.
constexpr double kLastThrift = 0.4;

// A trial that ends too late is worth nothing, however promising.
constexpr double kPunctualityWeight = 3;
constexpr double kLeastChanceInTime = 0.5;
// No trial's time is known better than this, as a variance of its logarithm.
constexpr double kLeastTimeDoubt = 0.0025;

gp::LogValue Mean(double mean, double /*variance*/) {
  return {.value = mean, .by_mean = 1};
}

}  // namespace

TimeBudget::TimeBudget(Surrogate& speed, int max_parallel_trials)
    : speed_(speed),
      max_parallel_trials_(max_parallel_trials),
      quickness_(speed.posterior()),
      punctuality_(speed.posterior()) {
  quickness_.Configure({.function = Mean});
}

void TimeBudget::Update(const History& history,
                        std::optional<double> remaining_seconds) {
  remaining_seconds_ = remaining_seconds;
  spent_seconds_ = recent_seconds_ = 0;
  double timed = 0;
  for (const History::Result& result : history.results()) {
    const double seconds = result.observation->seconds.value_or(NAN);
    if (!std::isfinite(seconds) || seconds < 0) continue;
    spent_seconds_ += seconds;
    recent_seconds_ = std::lerp(recent_seconds_, seconds,
                                std::max(1 / ++timed, kRecentWeight));
  }
}

TimeBudget::Plan TimeBudget::PlanFor(int64_t made, int64_t pending,
                                     int64_t remaining_trials) const {
  const auto trials = static_cast<double>(made);
  auto room = static_cast<double>(std::max<int64_t>(remaining_trials, 1));
  double progress = trials / (trials + room);
  // 1 if time ends the study, and towards 0 if the number of trials does.
  double scarcity = 1;
  if (remaining_seconds_ && recent_seconds_ > 0) {
    // Callers of ask set their own concurrency. Running trials are half done.
    const auto running = static_cast<double>(pending);
    const double workers = std::max<double>(max_parallel_trials_, running + 1);
    const double left = std::max(
        *remaining_seconds_ * workers - running * recent_seconds_ / 2, 0.0);
    const double affordable = left / recent_seconds_;
    scarcity = affordable > room ? std::pow(room / affordable, 2) : 1;
    room = std::clamp(affordable, 1.0, room);
    progress = std::max(progress, spent_seconds_ / (spent_seconds_ + left));
  }
  return {.remaining_trials = std::llround(room),
          .thrift = scarcity * std::lerp(1.0, kLastThrift, progress)};
}

void TimeBudget::AddTerms(const Plan& plan, gp::WeightedSum& acquisition) {
  if (!speed_.has_model()) return;
  const double log_seconds_per_target = speed_.target_scale().TypicalSlope();
  acquisition.Add(plan.thrift * log_seconds_per_target, quickness_);
  if (!remaining_seconds_) return;
  // When nothing fits any more, the quickest trial is the best try.
  punctuality_.Configure(
      {.function = gp::LogChanceOfGain,
       .threshold =
           std::min(speed_.TargetOf(Quantity::SpeedOf(*remaining_seconds_)),
                    speed_.target_scale().TargetOfMerit(0)),
       .added_variance = speed_.noise() + kLeastTimeDoubt /
                                              log_seconds_per_target /
                                              log_seconds_per_target});
  acquisition.Add(kPunctualityWeight, punctuality_);
}

bool TimeBudget::MayEndInTime(std::span<const double> features) {
  if (!speed_.has_model() || !remaining_seconds_) return true;
  double log_chance = 0;
  punctuality_.Score(features, {&log_chance, 1});
  return log_chance >= std::log(kLeastChanceInTime);
}

}  // namespace kriger::search
