#include "search/opening_design.h"

#include <array>
#include <numeric>
#include <utility>

#include "search/points.h"

namespace kriger::search {
namespace {

// The design covers this much of each range, around its middle. The ends are
// often so bad that they teach little.
constexpr double kOpeningSpan = 0.6;

}  // namespace

Point DesignPoint(const Encoding& encoding, uint64_t seed, int64_t index,
                  Random& random) {
  const SearchSpace& space = encoding.space();
  if (index == 0) return DefaultPoint(space);
  std::array<int, kDesignPoints - 1> parts{};
  std::iota(parts.begin(), parts.end(), 0);
  // The same for all the points, and no trial's: their ids start at 1.
  Random shuffler(Mix(seed, 0));
  Units units(space.dimensions());
  for (const int parameter : encoding.varying()) {
    for (size_t i = 1; i < parts.size(); ++i) {
      std::swap(parts[i], parts[shuffler.Below(i + 1)]);
    }
    const double unit = (parts[index - 1] + random.Uniform()) / parts.size();
    const bool is_number =
        space.parameters()[parameter].kind() != Parameter::Kind::kCategorical;
    units[parameter] = is_number ? 0.5 + kOpeningSpan * (unit - 0.5) : unit;
  }
  return encoding.ToPoint(units);
}

}  // namespace kriger::search
