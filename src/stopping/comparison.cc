#include "stopping/comparison.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/str_cat.h"

namespace kriger::stopping {
namespace {

// Enough for a median or a rank, and few enough for every report to afford.
constexpr size_t kMaxEndedPeers = 64;
constexpr size_t kMaxTrialsSearched = 2000;

}  // namespace

Finding TooFewPeers(size_t least) {
  return {.reason = absl::StrCat("too little evidence: fewer than ", least,
                                 " other trials have come this far")};
}

double Evidence::PreviousPosition() const {
  const int64_t reports = std::ssize(trial.curve.samples()) - trial.new_reports;
  if (reports <= 0) return 0;
  const Place place = {
      static_cast<double>(trial.curve.samples()[reports - 1].step),
      static_cast<double>(reports)};
  return place.*history.axis();
}

bool Evidence::HasReachedCheckpoint() const {
  const int64_t reports = std::ssize(trial.curve.samples());
  return NextCheckpoint(reports - trial.new_reports) <= reports;
}

std::vector<Point> Evidence::Peers() const {
  std::vector<Point> peers;
  peers.reserve(2 * kMaxEndedPeers);
  const Axis axis = history.axis();
  const double here = position();
  const auto& ended = history.trials();
  const auto last = ended.rbegin() + std::min(ended.size(), kMaxTrialsSearched);
  for (auto peer = ended.rbegin();
       peer != last && peers.size() < kMaxEndedPeers; ++peer) {
    if (peer->end().*axis < here) continue;
    if (const auto point = PointAt(peer->sketch, axis, here)) {
      peers.push_back(*point);
    }
  }
  for (const Series* curve : trial.others()) {
    if (const auto point = PointAt(*curve, objective, axis, here)) {
      peers.push_back(*point);
    }
  }
  return peers;
}

Point Evidence::OwnPoint() const {
  return *PointAt(trial.curve, objective, &Place::reports,
                  EndOf(trial.curve).reports);
}

std::string Evidence::ValueText(double score) const {
  // Adding zero turns -0 into 0.
  return absl::StrCat(objective.Value(score) + 0.0);
}

std::string Evidence::StepText() const {
  return absl::StrCat("at step ", trial.curve.last().step);
}

}  // namespace kriger::stopping
