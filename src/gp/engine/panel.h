// The engine works on kLanes points at once, one in each SIMD lane. Factoring,
// predicting and inverting are then the same two steps: fill a panel with
// covariances, and solve it against the factor.

#ifndef KRIGER_GP_ENGINE_PANEL_H_
#define KRIGER_GP_ENGINE_PANEL_H_

#include <Eigen/Core>

namespace kriger::gp::engine {

using Eigen::Index;

// The inner loops hold kTile columns of two registers each: eight independent
// sums, which is what hides the latency of a multiply-add.
#ifdef EIGEN_VECTORIZE_AVX
inline constexpr int kLanes = 8;
#else
inline constexpr int kLanes = 4;
#endif
inline constexpr int kTile = 4;

// One number for each of kLanes points.
using Lanes = Eigen::Array<double, kLanes, 1>;
// Such numbers for each input, or for each column of the points.
using Panel = Eigen::Array<double, kLanes, Eigen::Dynamic>;

// `size` rounded up to whole panels.
inline Index Padded(Index size) {
  return (size + kLanes - 1) / kLanes * kLanes;
}

// The room to allocate for `size` inputs. It is an odd number of cache lines:
// rows then keep their alignment, and so their rounding, whatever the capacity,
// and do not compete for the same cache sets.
inline Index CapacityFor(Index size) {
  constexpr Index kLine = 8;
  return ((size + size / 2 + kLine - 1) / kLine | 1) * kLine;
}

}  // namespace kriger::gp::engine

#endif  // KRIGER_GP_ENGINE_PANEL_H_
