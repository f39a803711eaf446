#include "insight/failures.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/numbers.h"
#include "base/text.h"
#include "insight/statistics.h"

namespace kriger::insight {
namespace {

using Results = std::vector<const Result*>;

constexpr size_t kMostRegions = 3;
// The chance of reporting a region where failures are random is below this.
constexpr double kSignificance = 0.02;
// Neighbouring thresholds give nearly the same test, so the thresholds of one
// direction count as at most this many.
constexpr double kTestsPerScan = 4;
// How many of the best single conditions are tried with a second.
constexpr size_t kPairedConditions = 4;

bool HasFailed(const Result* result) {
  return result->kind == Result::Kind::kFailed;
}

struct Tally {
  int trials = 0;
  int failed = 0;

  void Add(const Result* result) {
    ++trials;
    failed += HasFailed(result) ? 1 : 0;
  }
};

Tally TallyOf(const Results& results) {
  Tally tally;
  for (const Result* result : results) tally.Add(result);
  return tally;
}

Results Meeting(const Condition& condition, Results results) {
  std::erase_if(results, [&](const Result* result) {
    return !condition.Holds(result->point);
  });
  return results;
}

// Fisher's exact test, for a part of up to `most` trials.
class Chance {
 public:
  explicit Chance(size_t most) : log_factorials_(most + 1) {
    for (size_t n = 2; n <= most; ++n) {
      log_factorials_[n] = log_factorials_[n - 1] + std::log(n);
    }
  }

  // -ln of the chance that a random part of that size has so many failures. The
  // tail's terms fall ever faster, so a geometric series bounds their sum.
  double Surprise(const Tally& part, const Tally& whole) const {
    const int sound = part.trials - part.failed;
    const int all_sound = whole.trials - whole.failed;
    const double ratio = 1.0 * (whole.failed - part.failed) * sound /
                         (part.failed + 1) / (all_sound - sound + 1);
    if (ratio >= 1) return 0;
    return std::max(LogChoose(whole.trials, part.trials) -
                        LogChoose(whole.failed, part.failed) -
                        LogChoose(all_sound, sound) + std::log1p(-ratio),
                    0.0);
  }

 private:
  double LogChoose(int n, int k) const {
    return log_factorials_[n] - log_factorials_[k] - log_factorials_[n - k];
  }

  std::vector<double> log_factorials_;
};

struct Candidate {
  Condition condition;
  double surprise = 0;
};

// Looks for one region among some results.
class RegionSearch {
 public:
  RegionSearch(const SearchSpace& space, const Results& results)
      : space_(space),
        results_(results),
        whole_(TallyOf(results)),
        chance_(results.size()) {}

  // None if no region stands out.
  std::vector<Condition> Find() const {
    std::vector<Candidate> singles = ScanAll(results_, -1);
    if (singles.empty()) return {};
    singles.resize(std::min(singles.size(), kPairedConditions));
    // Each condition has to pay for the choice that it was made from.
    const double price = std::log(CountTests());
    std::vector<Condition> best = {singles[0].condition};
    double margin = singles[0].surprise - price;
    for (const auto& [first, alone] : singles) {
      const auto seconds = ScanAll(Meeting(first, results_), first.parameter);
      if (seconds.empty()) continue;
      const Condition& second = seconds[0].condition;
      const Candidate refitted =
          Scan(Meeting(second, results_), first.parameter);
      if (refitted.surprise - 2 * price > margin) {
        margin = refitted.surprise - 2 * price;
        best = {refitted.condition, second};
      }
    }
    if (margin < -std::log(kSignificance)) best.clear();
    return best;
  }

 private:
  double CountTests() const {
    double tests = 1;
    for (const Parameter& parameter : space_.parameters()) {
      const auto size = static_cast<double>(parameter.size());
      tests += parameter.kind() == Parameter::Kind::kCategorical
                   ? size
                   : 2 * (size == 0 ? kTestsPerScan
                                    : std::min(size - 1, kTestsPerScan));
    }
    return tests;
  }

  // The best condition on each parameter but one, the most surprising first.
  std::vector<Candidate> ScanAll(const Results& results, int except) const {
    std::vector<Candidate> found;
    for (int index = 0; index < space_.dimensions(); ++index) {
      if (index == except) continue;
      if (const Candidate best = Scan(results, index); best.surprise > 0) {
        found.push_back(best);
      }
    }
    std::ranges::stable_sort(found, std::greater(), &Candidate::surprise);
    return found;
  }

  Candidate Scan(const Results& results, int index) const {
    std::map<double, Tally> by_value;
    for (const Result* result : results) {
      const double coordinate = result->point[index];
      if (!std::isnan(coordinate)) by_value[coordinate].Add(result);
    }
    Candidate best;
    const Parameter& parameter = space_.parameters()[index];
    if (parameter.kind() == Parameter::Kind::kCategorical) {
      for (const auto& [value, tally] : by_value) {
        const double surprise = chance_.Surprise(tally, whole_);
        if (surprise > best.surprise) best = {{index, value, value}, surprise};
      }
      return best;
    }
    const auto [below, top] =
        BestThreshold(parameter, by_value.begin(), by_value.end());
    const auto [above, bottom] =
        BestThreshold(parameter, by_value.rbegin(), by_value.rend());
    return above >= below ? Candidate{{index, bottom, kInfinity}, above}
                          : Candidate{{index, -kInfinity, top}, below};
  }

  // The greatest surprise of the values from `first` up to some threshold.
  template <typename Iterator>
  std::pair<double, double> BestThreshold(const Parameter& parameter,
                                          Iterator first,
                                          const Iterator& end) const {
    Tally part;
    double most = 0;
    Iterator last = end;
    for (; first != end && std::next(first) != end; ++first) {
      part.trials += first->second.trials;
      part.failed += first->second.failed;
      if (const double surprise = chance_.Surprise(part, whole_);
          surprise > most) {
        most = surprise;
        last = first;
      }
    }
    if (last == end) return {0, 0};
    const double inside = last->first;
    if (parameter.kind() != Parameter::Kind::kContinuous) return {most, inside};
    const double halfway = std::midpoint(inside, std::next(last)->first);
    const double rounded =
        RoundestBetween(std::min(inside, halfway), std::max(inside, halfway));
    return {most, rounded == std::next(last)->first ? inside : rounded};
  }

  const SearchSpace& space_;
  const Results& results_;
  const Tally whole_;
  const Chance chance_;
};

// Reasons that differ only in their numbers count as one.
std::string CommonestReason(const Results& results) {
  std::map<std::string, int> counts;
  std::string commonest;
  int most = 0;
  for (const Result* result : results) {
    if (!HasFailed(result)) continue;
    const std::string line =
        result->reason.substr(0, result->reason.find('\n'));
    std::string kind = line;
    std::erase_if(kind, absl::ascii_isdigit);
    if (++counts[kind] > most) {
      most = counts[kind];
      commonest = line;
    }
  }
  if (commonest.ends_with(':')) commonest.pop_back();
  return Abbreviate(commonest, 200);
}

void Describe(const SearchSpace& space, const Results& all,
              FailureRegion& region) {
  Results inside = all;
  for (const Condition& condition : region.conditions) {
    inside = Meeting(condition, std::move(inside));
    const Parameter& parameter = space.parameters()[condition.parameter];
    v1::ValueSet& set = *region.description.add_conditions();
    set.set_parameter(parameter.name());
    if (condition.low == condition.high) {
      *set.add_values() = parameter.Decode(condition.low);
    } else if (std::isfinite(condition.low)) {
      set.set_min_value(condition.low);
    } else {
      set.set_max_value(condition.high);
    }
  }
  const Tally whole = TallyOf(all);
  const Tally part = TallyOf(inside);
  region.description.set_trials_inside(part.trials);
  region.description.set_failed_inside(part.failed);
  region.description.set_trials_outside(whole.trials - part.trials);
  region.description.set_failed_outside(whole.failed - part.failed);
  region.description.set_reason(CommonestReason(inside));
}

}  // namespace

bool FailureRegion::Contains(const Point& point) const {
  return std::ranges::all_of(conditions, [&](const Condition& condition) {
    return condition.Holds(point);
  });
}

std::vector<FailureRegion> FindFailureRegions(
    const SearchSpace& space, const std::vector<Result>& results) {
  Results all;
  for (const Result& result : results) {
    if (!result.is_rerun) all.push_back(&result);
  }
  std::vector<FailureRegion> regions;
  Results left = all;
  while (regions.size() < kMostRegions && TallyOf(left).failed > 1) {
    FailureRegion region{.conditions = RegionSearch(space, left).Find()};
    if (region.conditions.empty()) break;
    std::ranges::sort(region.conditions, {}, &Condition::parameter);
    Describe(space, all, region);
    std::erase_if(left, [&](const Result* result) {
      return region.Contains(result->point);
    });
    regions.push_back(std::move(region));
  }
  return regions;
}

}  // namespace kriger::insight
