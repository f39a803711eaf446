#include "stopping/patience.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace kriger::stopping {

std::optional<std::string> FindPlateau(const v1::EarlyStoppingSpec& spec,
                                       const Objective& objective,
                                       const Series& curve) {
  const int64_t earlier = std::ssize(curve.samples()) - spec.patience();
  if (!spec.has_patience() || earlier <= 0) return std::nullopt;
  const std::optional<Series::Range> range = curve.RangeOfFirst(earlier);
  if (!range) return std::nullopt;
  const double before =
      std::max(objective.Score(range->lowest), objective.Score(range->highest));
  const Series::Sample best = *objective.Best(curve);
  if (objective.Score(best.value) - before > spec.min_delta()) {
    return std::nullopt;
  }
  return absl::StrCat("plateau at step ", curve.last().step, ": ",
                      objective.metric(), " has not improved",
                      spec.min_delta() > 0
                          ? absl::StrCat(" by more than ", spec.min_delta())
                          : "",
                      " in ", CountOf(spec.patience(), "report"),
                      "; its best was ", best.value, " at step ", best.step);
}

}  // namespace kriger::stopping
