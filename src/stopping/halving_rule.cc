// Asynchronous successive halving (ASHA): at the steps r, r * factor,
// r * factor^2 and so on, only the best one in `factor` of the trials that have
// come so far goes on.

#include <algorithm>
#include <cstddef>
#include <vector>

#include "absl/strings/str_cat.h"
#include "stopping/comparison.h"

namespace kriger::stopping {
namespace {

constexpr size_t kLeastPeersAtRung = 2;

// The first rung beyond `position`.
double NextRung(const v1::EarlyStoppingSpec& spec, double first,
                double position) {
  double rung = first;
  while (rung <= position) rung *= spec.reduction_factor();
  return rung;
}

bool HasReachedRung(const Evidence& evidence) {
  const v1::EarlyStoppingSpec& spec = evidence.spec.early_stopping();
  // On the other axis, minSteps is no position.
  const double first =
      evidence.history.axis() == &Place::step
          ? static_cast<double>(std::max<int64_t>(spec.min_steps(), 1))
          : 1;
  return NextRung(spec, first, evidence.PreviousPosition()) <=
         evidence.position();
}

Finding CompareAtRung(const Evidence& evidence, double /*progress*/) {
  std::vector<Point> peers = evidence.Peers();
  if (peers.size() < kLeastPeersAtRung) return TooFewPeers(kLeastPeersAtRung);
  const double level = evidence.OwnPoint().level;
  const int factor = evidence.spec.early_stopping().reduction_factor();
  const ptrdiff_t count = std::ssize(peers) + 1;
  const ptrdiff_t places = std::max<ptrdiff_t>(count / factor, 1);
  const ptrdiff_t rank =
      1 + std::ranges::count_if(
              peers, [level](const Point& peer) { return peer.level > level; });
  const bool is_out = rank > places;
  return {
      is_out,
      absl::StrCat(is_out ? "out" : "promoted", " at the rung ",
                   evidence.StepText(), ": its ", evidence.objective.metric(),
                   " of ", evidence.ValueText(level), " ranked ", rank, " of ",
                   count, ", and ASHA keeps the best ", places)};
}

}  // namespace

const Comparison kHalvingRule = {HasReachedRung, CompareAtRung};

}  // namespace kriger::stopping
