#include "supervisor/metrics/thinner.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kriger::supervisor {

bool Thinner::Offer(const Sample& sample) {
  if (allowance_ > 0) {
    --allowance_;
    return true;
  }
  std::erase_if(held_, [](const Sample& s) { return !std::isfinite(s.value); });
  if (held_.size() > 2) {
    const auto [lowest, highest] = std::minmax_element(
        held_.begin(), held_.end(),
        [](const Sample& a, const Sample& b) { return a.value < b.value; });
    held_ = {*std::min(lowest, highest), *std::max(lowest, highest)};
  }
  held_.push_back(sample);
  return false;
}

std::vector<Sample> Thinner::Release(absl::Duration now) {
  if (held_.empty() || now < next_release_) return {};
  next_release_ = now + interval_;
  return std::exchange(held_, {});
}

Thinner ThinnerFor(bool wanted) {
  return wanted ? Thinner(100000, absl::Seconds(1))
                : Thinner(2000, absl::Seconds(30));
}

}  // namespace kriger::supervisor
