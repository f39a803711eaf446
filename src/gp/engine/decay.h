#ifndef KRIGER_GP_ENGINE_DECAY_H_
#define KRIGER_GP_ENGINE_DECAY_H_

#include <bit>
#include <cstdint>
#include <numbers>

namespace kriger::gp::engine {

// exp(-s) for s >= 0, to 14 digits. It has no branch, table or division, so a
// loop over it is vectorized.
//
// Beyond s = 100 it stays at 4e-44. Going on would only lead to subnormal
// products, which are many times slower.
inline double Decay(double s) {
  s = s < 100 ? s : 100;
  // Adding this rounds to a whole number k, and leaves k in the lowest bits.
  constexpr double kRounder = 0x1.8p52;
  const double shifted = kRounder - s * std::numbers::log2e;
  // exp(-s) = 2^k exp(r), where |r| is at most ln(2) / 2.
  const double r = (kRounder - shifted) * std::numbers::ln2 - s;
  const double r2 = r * r;
  const double r4 = r2 * r2;
  // Taylor's series, in Estrin's arrangement, which has short dependencies.
  const double low = (1 + r) + r2 * (1.0 / 2 + r * (1.0 / 6));
  const double middle =
      (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040));
  const double high = (1.0 / 40320 + r * (1.0 / 362880)) +
                      r2 * (1.0 / 3628800 + r * (1.0 / 39916800));
  const double series = low + r4 * (middle + r4 * high);
  return std::bit_cast<double>(std::bit_cast<uint64_t>(series) +
                               (std::bit_cast<uint64_t>(shifted) << 52));
}

}  // namespace kriger::gp::engine

#endif  // KRIGER_GP_ENGINE_DECAY_H_
