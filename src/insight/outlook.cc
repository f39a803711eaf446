#include "insight/outlook.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "insight/wording.h"

namespace kriger::insight {
namespace {

constexpr int kRandomCandidates = 512;
constexpr int kClimbs = 8;
constexpr int kCandidatesPerClimb = 48;

// Multiples of the least gain that is worth more trials. Between them the
// outlook is unclear.
constexpr double kHopefulExpectation = 2;
constexpr double kDullExpectation = 0.5;
constexpr double kSlowProgress = 2;

// The latest third of the trials that the search has made.
std::vector<const Result*> LatestResults(const Sample& sample) {
  std::vector<const Result*> latest;
  for (const Result& result : sample.evidence().results) {
    if (!result.is_rerun) latest.push_back(&result);
  }
  latest.erase(latest.begin(), latest.end() - (std::ssize(latest) + 2) / 3);
  return latest;
}

// What the trials from `first` on have taken off the best shortfall.
double GainSince(const Sample& sample, const Result* first) {
  const auto earlier = std::ranges::find_if(sample.ranking(), [&](int row) {
    return sample.rows()[row].result < first;
  });
  const double before = earlier == sample.ranking().end()
                            ? MetricScale::kKnee
                            : sample.rows()[*earlier].shortfall;
  return std::max(before - sample.rows()[sample.ranking()[0]].shortfall, 0.0);
}

double ExpectedImprovement(const Posterior& at, double incumbent) {
  const double z = (at.mean - incumbent) / at.deviation;
  const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
  return at.deviation * (z * std::erfc(-z / std::numbers::sqrt2) / 2 + density);
}

// The greatest expected improvement that random points and a climb from the
// best trial find, as a shortfall.
double ExpectedGain(const Domain& domain, MetricModel& model) {
  search::Random random(3);
  Units leader =
      model.sample().Complete(model.sample().rows()[model.BestRow()].units);
  const double incumbent = model.Predict({&leader, 1})[0].mean;
  double most = 0;
  const auto take_best = [&](const std::vector<Units>& candidates) {
    const std::vector<Posterior> posteriors = model.Predict(candidates);
    for (size_t i = 0; i < candidates.size(); ++i) {
      const double gain = ExpectedImprovement(posteriors[i], incumbent);
      if (gain <= most) continue;
      most = gain;
      leader = candidates[i];
    }
  };
  for (int climb = 0; climb < kClimbs; ++climb) {
    std::vector<Units> candidates(kCandidatesPerClimb, leader);
    for (Units& units : candidates) {
      const double reach = std::pow(0.02, random.Uniform());
      for (int move = 0; move < 3; ++move) {
        double& unit = units[random.Below(units.size())];
        unit = std::clamp(unit + random.Between(-reach, reach), 0.0, 1.0);
      }
    }
    std::erase_if(candidates,
                  [&](const Units& units) { return !domain.Contains(units); });
    take_best(candidates);
  }
  take_best(domain.Draw(kRandomCandidates, random));
  return model.ShortfallOf(incumbent) - model.ShortfallOf(incumbent + most);
}

std::string ParetoText(const std::vector<const Result*>& latest) {
  const auto joined = std::ranges::count_if(
      latest, [](const Result* result) { return result->is_in_pareto_set; });
  return joined == 0
             ? "none of them is in the Pareto set"
             : absl::StrCat(joined, " of them still joined the Pareto set");
}

}  // namespace

v1::Outlook OutlookWithoutModel(const Sample& sample) {
  v1::Outlook outlook;
  outlook.set_verdict(v1::Outlook::UNCLEAR);
  outlook.set_reason("the trials show too little to tell");
  if (!sample.ranking().empty()) {
    const Result* best = sample.rows()[sample.ranking()[0]].result;
    outlook.set_trials_since_best(static_cast<int>(std::ranges::count_if(
        sample.evidence().results, [&](const Result& result) {
          return &result > best && !result.is_rerun;
        })));
  }
  if (sample.evidence().is_space_used_up) {
    outlook.set_verdict(v1::Outlook::UNLIKELY_TO_HELP);
    outlook.set_reason("every point of the space has been tried");
  }
  return outlook;
}

v1::Outlook OutlookOf(const Domain& domain, MetricModel& model,
                      const Margins& margins) {
  const Sample& sample = model.sample();
  v1::Outlook outlook = OutlookWithoutModel(sample);
  if (outlook.verdict() != v1::Outlook::UNCLEAR) return outlook;

  const double best = sample.rows()[sample.ranking()[0]].shortfall;
  const std::vector<const Result*> latest = LatestResults(sample);
  const double gained = GainSince(sample, latest.front());
  std::string reason = absl::StrCat(
      "the last ", CountOf(std::ssize(latest), "trial"), " gained ",
      gained > 0 ? RoughNumber(sample.scale().Distance(best + gained, best))
                 : "nothing");
  if (sample.evidence().spec.metrics_size() > 1) {
    absl::StrAppend(&reason, " (", ParetoText(latest), ")");
  }
  // The model's hopes may lie where trials are infeasible.
  double expected = gained;
  if (!sample.has_infeasible()) {
    expected = ExpectedGain(domain, model);
    outlook.set_expected_gain(sample.scale().Distance(best, best - expected));
    absl::StrAppend(&reason, ", and the model expects to gain ",
                    RoughNumber(outlook.expected_gain()),
                    " at the most promising point");
  }
  outlook.set_reason(reason);
  if (expected > kHopefulExpectation * margins.gain && gained > margins.gain) {
    outlook.set_verdict(v1::Outlook::LIKELY_TO_HELP);
  } else if (expected < kDullExpectation * margins.gain &&
             gained < kSlowProgress * margins.gain) {
    outlook.set_verdict(v1::Outlook::UNLIKELY_TO_HELP);
  }
  return outlook;
}

}  // namespace kriger::insight
