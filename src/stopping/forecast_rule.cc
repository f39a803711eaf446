// Stops a trial when its chance to win is not worth its next steps.
//
// The same steps could start new trials, each of which is the best of n with a
// chance of about 1/n. So the chance that a trial needs falls as the study
// grows, and rises with what its next look costs.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "stopping/boldness.h"
#include "stopping/comparison.h"

namespace kriger::stopping {
namespace {

// The chance needed at the first rung, as a multiple of a new trial's; how it
// grows with the cost; and its limit.
constexpr double kFirstBar = 0.37;
constexpr double kBarGrowth = 0.6;
constexpr double kHighestBar = 0.12;
// A forecast cannot tell smaller chances apart.
constexpr double kMostTrialsCounted = 500;

// Winners are too rare for precedents to show where they start. So the leaders,
// an ever smaller share of the trials, are credited with some more chance.
constexpr double kLeadersCredit = 1.1;
constexpr double kCreditDecay = 0.75;
constexpr double kFirstLeadersShare = 0.17;

// On the gap scale: a win by less is not worth a trial's whole way.
constexpr double kMargin = 0.65;

// With few trials the bar is lower, and the rule waits for this much of the
// way: stopping sooner would save little more.
constexpr double kCautiousBar = 0.2;
constexpr double kCautiousProgress = 0.15;

// For parallel trials, before any forecast can be made.
constexpr size_t kLeastPeers = 2;
constexpr double kShareAheadThatStops = 0.3;

double NeededChance(const Prediction& prediction, Boldness boldness) {
  const double of_new_trials =
      std::pow(prediction.cost, kBarGrowth) /
      std::min(static_cast<double>(prediction.trials), kMostTrialsCounted);
  const double leaders = kFirstLeadersShare / prediction.cost;
  const double credit = prediction.trust * kLeadersCredit *
                        std::pow(prediction.cost, -kCreditDecay) /
                        (1 + std::pow(prediction.share_ahead / leaders, 2));
  return boldness.Between(kCautiousBar, 1) *
         (std::min(kFirstBar * of_new_trials, kHighestBar) -
          credit * of_new_trials);
}

// To two significant digits.
double Rounded(double value) {
  if (value < 1e-300) return 0;
  const double unit = std::pow(10, std::floor(std::log10(value)) - 1);
  return std::round(value / unit) * unit;
}

std::string Percent(double chance) {
  return chance < 1e-5 ? "under 0.001%"
                       : absl::StrCat(Rounded(100 * chance), "%");
}

std::string Reason(const Evidence& evidence, const Prediction& prediction,
                   double needed) {
  const History& history = evidence.history;
  const double margin = Rounded(prediction.margin);
  std::string reason = absl::StrCat(
      prediction.chance < needed ? "unlikely to win " : "may yet win ",
      evidence.StepText(),
      history.axis() == &Place::step
          ? absl::StrFormat(" of about %.0f", history.usual()->end().step)
          : "",
      ": ", evidence.objective.metric(), " is ",
      evidence.trial.curve.last().value, " and should end near ",
      evidence.ValueText(prediction.score), "; its chance to beat trial ",
      history.best()->id, "'s ", evidence.ValueText(history.best()->score),
      margin > 0 ? absl::StrCat(" by ", margin) : "", " is ",
      Percent(prediction.chance),
      needed > 0 ? absl::StrCat(", and it needs ", Percent(needed))
                 : ", and it is among the leaders");
  if (prediction.closest != nullptr) {
    absl::StrAppend(&reason, "; the nearest to finish, trial ",
                    prediction.closest->id, ", went from ",
                    evidence.ValueText(prediction.closest_level), " to ",
                    evidence.ValueText(prediction.closest->score));
  }
  return reason;
}

// A whole first wave of parallel trials is too much to spend on learning.
Finding CompareLevels(const Evidence& evidence) {
  const std::vector<Point> peers = evidence.Peers();
  if (peers.size() < kLeastPeers) return TooFewPeers(kLeastPeers);
  const double level = evidence.OwnPoint().level;
  const ptrdiff_t ahead = std::ranges::count_if(
      peers, [level](const Point& peer) { return peer.level > level; });
  const bool trails = static_cast<double>(ahead) >=
                      kShareAheadThatStops * static_cast<double>(peers.size());
  return {trails,
          absl::StrCat(trails ? "behind " : "among the leaders ",
                       evidence.StepText(), ", with no forecast yet: its ",
                       evidence.objective.metric(), " of ",
                       evidence.ValueText(level), " ranked ", ahead + 1, " of ",
                       peers.size() + 1)};
}

Finding Compare(const Evidence& evidence, double progress) {
  const Boldness boldness(evidence.spec);
  if (const double least = boldness.Between(kCautiousProgress, 0);
      progress < least && evidence.spec.early_stopping().min_steps() == 0) {
    return {.reason = absl::StrCat("too early: with so few trials, each gets ",
                                   Percent(least), " of the way")};
  }
  const std::optional<Prediction> prediction = evidence.forecaster.Predict(
      SketchOf(evidence.trial.curve, evidence.objective),
      boldness.Between(0, kMargin));
  if (prediction) {
    const double needed = NeededChance(*prediction, boldness);
    return {prediction->chance < needed, Reason(evidence, *prediction, needed),
            prediction};
  }
  if (boldness.is_full() &&
      evidence.history.final_scores() < kLeastPrecedents) {
    return CompareLevels(evidence);
  }
  return {.reason = "no forecast yet: too few trials have gone on from here"};
}

}  // namespace

const Comparison kForecastRule = {
    [](const Evidence& evidence) { return evidence.HasReachedCheckpoint(); },
    Compare};

}  // namespace kriger::stopping
