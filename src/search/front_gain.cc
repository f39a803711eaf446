#include "search/front_gain.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "base/numbers.h"
#include "gp/boxes.h"

namespace kriger::search {
namespace {

// A merit for each objective: 0 at the best result, and -1 at the median.
using Merits = std::vector<double>;

// Levels besides the front's, so that the merits follow the warp's curve.
constexpr int kEvenLevels = 8;

// With many objectives the exact boxes become too many, and this many rays
// stand for them.
constexpr size_t kMaxBoxes = 2000;
constexpr int kRays = 256;

// The reference lies between these multiples of the front's extent beyond it.
// With a near one, extending the front gains nothing, and it stays as narrow as
// it began.
constexpr double kNearestReference = 1;
constexpr double kFarthestReference = 3;

// A point that gives up this many times what it gains is no part of the extent.
constexpr double kWorstRate = 100;

// Results with less of a shortfall tie with the best.
constexpr double kTie = 1e-9;
constexpr double kLeastHope = 0.01;

std::vector<Merits> FrontOf(std::vector<Merits> points) {
  std::ranges::sort(points, std::greater());
  std::vector<Merits> front;
  for (Merits& point : points) {
    const auto covers = [&](const Merits& leader) {
      return std::ranges::equal(leader, point, std::greater_equal());
    };
    if (std::none_of(front.rbegin(), front.rend(), covers)) {
      front.push_back(std::move(point));
    }
  }
  return front;
}

// Whether `point` gives up far more than it gains on `other`, as a trial does
// that diverged but happened to be the fastest.
bool IsBadBargain(const Merits& point, const Merits& other) {
  double gained = 0;
  double lost = 0;
  for (size_t i = 0; i < point.size(); ++i) {
    gained = std::max(gained, point[i] - other[i]);
    lost = std::max(lost, other[i] - point[i]);
  }
  return lost > kWorstRate * gained;
}

// The corner from which volume is measured.
Merits ReferenceOf(const std::vector<Merits>& front, Random& random) {
  const double margin =
      kNearestReference *
      std::pow(kFarthestReference / kNearestReference, random.Uniform());
  Merits worst(front.front().size(), kInfinity);
  Merits best(worst.size(), -kInfinity);
  for (const Merits& point : front) {
    const bool counts = std::ranges::none_of(
        front, [&](const Merits& other) { return IsBadBargain(point, other); });
    for (size_t i = 0; i < point.size(); ++i) {
      best[i] = std::max(best[i], point[i]);
      if (counts) worst[i] = std::min(worst[i], point[i]);
    }
  }
  for (size_t i = 0; i < worst.size(); ++i) {
    worst[i] = std::min(worst[i], best[i]);
    worst[i] -= margin * std::max(best[i] - worst[i], 1.0);
  }
  return worst;
}

// Where random rays from the reference leave the dominated region. What lies
// beyond each is undominated, and together they weigh the front about evenly
// (Golovin and Zhang, arXiv 2006.04655).
std::vector<Merits> RayExits(const std::vector<Merits>& front,
                             const Merits& reference, Random& random) {
  const size_t width = reference.size();
  Merits best = reference;
  for (const Merits& point : front) {
    for (size_t i = 0; i < width; ++i) best[i] = std::max(best[i], point[i]);
  }
  std::vector<Merits> exits(kRays, Merits(width));
  for (Merits& ray : exits) {
    for (size_t i = 0; i < width; ++i) {
      ray[i] = (best[i] - reference[i]) * random.Between(0.01, 1);
    }
    double length = 0;
    for (const Merits& point : front) {
      double reach = kInfinity;
      for (size_t i = 0; i < width; ++i) {
        reach = std::min(reach, (point[i] - reference[i]) / ray[i]);
      }
      length = std::max(length, reach);
    }
    for (size_t i = 0; i < width; ++i) ray[i] = reference[i] + length * ray[i];
  }
  return exits;
}

// What a gain on an objective's best result counts for. When many tie with it,
// it is likely a bound, such as the smallest model or an error of 0, of which a
// normal distribution knows nothing.
double HopeBeyondBest(const Surrogate& objective) {
  const auto ties = static_cast<double>(
      std::ranges::count_if(objective.training().objective().values,
                            [](double shortfall) { return shortfall < kTie; }));
  return std::max(1 / (ties * ties), kLeastHope);
}

// The levels of each objective, and the points' places among them.
struct Grid {
  std::vector<gp::HypervolumeGain::Axis> axes;
  std::vector<gp::GridPoint> places;
  gp::GridPoint top;
};

Grid GridOf(std::span<Surrogate* const> objectives,
            const std::vector<Merits>& points, const Merits& reference) {
  Grid grid{.places = std::vector<gp::GridPoint>(points.size())};
  for (size_t i = 0; i < objectives.size(); ++i) {
    const gp::TargetScale& scale = objectives[i]->target_scale();
    const double lowest = scale.TargetOfMerit(reference[i]);
    const double highest = std::max(scale.TargetOfMerit(0), lowest);
    const auto target_of = [&](const Merits& point) {
      return std::max(scale.TargetOfMerit(point[i]), lowest);
    };
    std::vector<double> targets(points.size());
    std::ranges::transform(points, targets.begin(), target_of);
    for (int level = 0; level <= kEvenLevels; ++level) {
      targets.push_back(std::lerp(lowest, highest, 1.0 * level / kEvenLevels));
    }
    std::ranges::sort(targets);
    targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
    for (size_t p = 0; p < points.size(); ++p) {
      grid.places[p].push_back(static_cast<int>(
          std::ranges::lower_bound(targets, target_of(points[p])) -
          targets.begin()));
    }
    std::vector<double> slopes;
    const double hope = HopeBeyondBest(*objectives[i]);
    for (size_t level = 0; level < targets.size(); ++level) {
      const double here = targets[level];
      const double next =
          level + 1 < targets.size() ? targets[level + 1] : here + 1;
      slopes.push_back(
          std::max(scale.MeritOf(next) - scale.MeritOf(here), 0.0) /
          (next - here) * (here >= highest ? hope : 1));
    }
    grid.top.push_back(static_cast<int>(targets.size()));
    grid.axes.push_back(
        {&objectives[i]->posterior(), std::move(targets), std::move(slopes)});
  }
  return grid;
}

}  // namespace

void AimBeyondFront(std::span<Surrogate* const> objectives,
                    std::vector<std::vector<double>> to_beat,
                    const Appetite& appetite, Random& random,
                    gp::HypervolumeGain& gain) {
  for (std::vector<double>& point : to_beat) {
    for (size_t i = 0; i < point.size(); ++i) {
      point[i] =
          objectives[i]->target_scale().MeritOf(point[i] + appetite.margin);
    }
  }
  const std::vector<Merits> front = FrontOf(std::move(to_beat));
  const Merits reference = ReferenceOf(front, random);
  Grid grid = GridOf(objectives, front, reference);
  auto boxes = gp::UndominatedBoxes(grid.places, grid.top, kMaxBoxes);
  if (!boxes) {
    grid = GridOf(objectives, RayExits(front, reference, random), reference);
    boxes.emplace();
    for (const gp::GridPoint& exit : grid.places) {
      boxes->push_back({exit, grid.top});
    }
  }
  gain.Configure(std::move(grid.axes), *boxes,
                 appetite.boldness * appetite.boldness);
}

}  // namespace kriger::search
