#include "search/levels.h"

#include <algorithm>

namespace kriger::search {
namespace {

constexpr int64_t kLargestTable = 1024;

}  // namespace

Levels::Levels(const Parameter& parameter) : parameter_(parameter) {
  if (parameter.size() > kLargestTable) return;
  for (int64_t level = 0; level < parameter.size(); ++level) {
    units_.push_back(parameter.ToUnit(parameter.At(level)));
  }
}

int64_t Levels::NearestTo(double unit) const {
  if (units_.empty()) return parameter_.IndexOf(parameter_.FromUnit(unit));
  // A bisection without branches, which would be mispredicted half the time.
  size_t level = 0;
  for (size_t left = units_.size(); left > 1; left -= left / 2) {
    const size_t above = level + left / 2;
    level = 2 * unit > units_[above - 1] + units_[above] ? above : level;
  }
  return static_cast<int64_t>(level);
}

double Levels::UnitOf(int64_t level) const {
  level = std::clamp<int64_t>(level, 0, parameter_.size() - 1);
  return units_.empty() ? parameter_.ToUnit(parameter_.At(level))
                        : units_[level];
}

}  // namespace kriger::search
