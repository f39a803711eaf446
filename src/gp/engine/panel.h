// The engine works on kLanes points at once, one in each SIMD lane. Factoring,
// predicting and inverting are then the same two steps: fill a panel with
// covariances, and solve it against the factor.

#ifndef KRIGER_GP_ENGINE_PANEL_H_
#define KRIGER_GP_ENGINE_PANEL_H_

#include <Eigen/Core>

namespace kriger::gp::engine {

using Eigen::Index;

// The inner loops hold kTile columns of two registers each. That takes half of
// the registers, and so many independent sums hide a multiply-add's latency.
#if defined(EIGEN_VECTORIZE_AVX512)
inline constexpr int kLanes = 16;
inline constexpr int kTile = 8;
#elif defined(EIGEN_VECTORIZE_AVX)
inline constexpr int kLanes = 8;
inline constexpr int kTile = 4;
#else
inline constexpr int kLanes = 4;
inline constexpr int kTile = 4;
#endif

// One number for each of kLanes points.
using Lanes = Eigen::Array<double, kLanes, 1>;
// Such numbers for each input, or for each column of the points.
using Panel = Eigen::Array<double, kLanes, Eigen::Dynamic>;
// One number for each of kTile inputs.
using Tile = Eigen::Array<double, kTile, 1>;

// `size` rounded up to whole panels, or to whole tiles.
inline Index Padded(Index size) {
  return (size + kLanes - 1) / kLanes * kLanes;
}
inline Index Tiled(Index size) { return (size + kTile - 1) / kTile * kTile; }

// The room to allocate for `size` inputs. Whole panels keep each column of a
// matrix aligned, and so its rounding the same, whatever the capacity.
inline Index CapacityFor(Index size) { return Padded(size + size / 2); }

}  // namespace kriger::gp::engine

#endif  // KRIGER_GP_ENGINE_PANEL_H_
