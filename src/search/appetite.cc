#include "search/appetite.h"

#include <algorithm>
#include <cmath>

namespace kriger::search {
namespace {

// A model that is fitted to the trials it chose is too sure of itself, and most
// regret comes from the few runs that settle in the wrong place. So most
// trials doubt it, until too few are left to follow up a discovery.
constexpr double kBoldShare = 0.6;
constexpr double kBoldness = 2.3;
constexpr double kBoldUntil = 0.85;

// At first the model is unsure of nearly everything, and doubt is no guide.
constexpr double kFirstBoldness = 0.5;
constexpr double kLastBoldness = 1.1;

// The margin keeps early trials from polishing. It shrinks to nothing over the
// budget, or over this many trials of a longer one.
constexpr double kFirstMargin = 0.3;
constexpr double kLongestSchedule = 100;

// Far from the trials there is always some doubt left, and with many parameters
// more than any budget can remove. So some trials keep close to the best one.
constexpr double kNearShare = 0.4;
constexpr double kNearFrom = 0.2;

// The model takes detail that it cannot resolve for noise, and in a long study
// that detail is all there is left to gain. So the share of trials that tinker
// grows from nothing to its most between these numbers of trials.
constexpr double kTinkeringShare = 0.4;
constexpr double kTinkeringFrom = 60;
constexpr double kTinkeringInFull = 150;

// A front, or the edge of what is feasible, spreads the trials by itself. So
// they need no margin, and fewer are bold.
constexpr double kGoalBoldShare = 0.2;
constexpr double kGoalBoldUntil = 0.7;
constexpr double kFirstGoalBoldness = 0.8;

// A past study that is trusted this much has done the exploring, so the first
// trials look boldly, but only around the best. Later ones explore after all,
// in case it missed something.
constexpr double kWarmTrust = 0.3;
constexpr double kWarmUntil = 25;
constexpr double kWarmFade = 5;
constexpr double kWarmBoldness = 1.55;
constexpr double kWarmRadius = 0.09;

struct Stage {
  double trials;
  double budget;
  // From 0 to 1.
  double progress;
};

Stage StageOf(int64_t made, int64_t remaining) {
  const auto trials = static_cast<double>(made);
  const double budget =
      trials + static_cast<double>(std::max<int64_t>(remaining, 1));
  return {trials, budget,
          std::min(trials / std::min(budget, kLongestSchedule), 1.0)};
}

Reach ChooseReach(double trials, double progress, Random& random) {
  const bool near = random.Uniform() < kNearShare && progress > kNearFrom;
  const double ramp =
      (trials - kTinkeringFrom) / (kTinkeringInFull - kTinkeringFrom);
  if (ramp > 0 && random.Uniform() < kTinkeringShare * std::min(ramp, 1.0))
    return Reach::kTinkering;
  return near ? Reach::kNearTheBest : Reach::kAnywhere;
}

}  // namespace

Appetite ChooseAppetite(int64_t made, int64_t remaining, Random& random) {
  const auto [trials, budget, progress] = StageOf(made, remaining);
  const bool bold =
      random.Uniform() < kBoldShare && trials < kBoldUntil * budget;
  return {.boldness = std::lerp(kFirstBoldness, kLastBoldness, progress) *
                      (bold ? kBoldness : 1),
          .margin = kFirstMargin * (1 - progress) * (1 - progress),
          .reach = ChooseReach(trials, progress, random)};
}

Appetite ChooseGoalAppetite(int64_t made, int64_t remaining, Random& random) {
  const auto [trials, budget, progress] = StageOf(made, remaining);
  const bool bold =
      random.Uniform() < kGoalBoldShare && trials < kGoalBoldUntil * budget;
  return {.boldness = std::lerp(kFirstGoalBoldness, 1.0, progress) *
                      (bold ? kBoldness : 1)};
}

std::optional<Appetite> ChooseWarmAppetite(int64_t made, double trust,
                                           Random& random) {
  const double fade = std::clamp(
      (kWarmUntil - static_cast<double>(made)) / kWarmFade, 0.0, 1.0);
  if (random.Uniform() >= fade * std::min(trust / kWarmTrust, 1.0)) {
    return std::nullopt;
  }
  return Appetite{.boldness = kWarmBoldness,
                  .reach = Reach::kNearTheBest,
                  .near_radius = kWarmRadius};
}

}  // namespace kriger::search
