#include "insight/domain.h"

#include <algorithm>
#include <utility>

namespace kriger::insight {
namespace {

constexpr double kHopelessFailureRate = 0.8;
// Rounds of drawing and rejecting, before points are found by wandering.
constexpr int kRounds = 8;
constexpr int kWanderingSteps = 40;

}  // namespace

Domain::Domain(const Sample& sample, std::vector<FailureRegion> failures)
    : sample_(sample), failures_(std::move(failures)) {
  std::erase_if(failures_, [](const FailureRegion& region) {
    return region.description.failed_inside() <
           kHopelessFailureRate * region.description.trials_inside();
  });
}

bool Domain::Contains(const Units& units) const {
  if (failures_.empty() && !sample_.space().is_constrained()) return true;
  const Point point = sample_.encoding().ToPoint(units);
  return sample_.space().Allows(point) &&
         std::ranges::none_of(failures_, [&](const FailureRegion& region) {
           return region.Contains(point);
         });
}

std::vector<Units> Domain::Draw(int count, search::Random& random) const {
  std::vector<Units> drawn;
  for (int round = 0; round < kRounds; ++round) {
    for (Units& units : Hypercube(count, random)) {
      if (Contains(units)) drawn.push_back(std::move(units));
      if (std::ssize(drawn) == count) return drawn;
    }
  }
  // The domain is a small part of the space, perhaps known only by its trials.
  std::vector<Units> walkers = drawn;
  for (const Row& row : sample_.rows()) {
    if (walkers.size() >= 64) break;
    Units units = sample_.Complete(row.units);
    if (Contains(units)) walkers.push_back(std::move(units));
  }
  while (!walkers.empty() && std::ssize(drawn) < count) {
    Units& walker = walkers[random.Below(walkers.size())];
    walker = Wander(std::move(walker), random);
    drawn.push_back(walker);
  }
  return drawn;
}

// A Latin one: each parameter has a value in each of `count` equal stretches.
std::vector<Units> Domain::Hypercube(int count, search::Random& random) const {
  std::vector<Units> points(count, Units(sample_.space().dimensions()));
  for (int index = 0; index < sample_.space().dimensions(); ++index) {
    for (int i = 0; i < count; ++i) {
      points[i][index] = (i + random.Uniform()) / count;
      std::swap(points[i][index], points[random.Below(i + 1)][index]);
    }
  }
  return points;
}

// Metropolis steps, which leave an even spread over the domain even.
Units Domain::Wander(Units units, search::Random& random) const {
  for (int step = 0; step < kWanderingSteps; ++step) {
    double& unit = units[random.Below(units.size())];
    const double before = std::exchange(unit, random.Uniform());
    if (!Contains(units)) unit = before;
  }
  return units;
}

}  // namespace kriger::insight
