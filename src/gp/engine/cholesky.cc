#include "gp/engine/cholesky.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace kriger::gp::engine {
namespace {

// The columns [tile, tile + kTile) of a panel, while they are in registers.
using Sums = std::array<Lanes, kTile>;

inline Sums SumsOf(const Panel& panel, Index tile) {
  Sums sums;
  for (int t = 0; t < kTile; ++t) sums[t] = panel.col(tile + t);
  return sums;
}

// Subtracts the columns [begin, end) of `panel`, weighted by a strip of the
// factor. Nearly all of the engine's arithmetic happens here.
inline void Eliminate(const double* strip, const Panel& panel, Index begin,
                      Index end, Sums& sums) {
  for (Index k = begin; k < end; ++k) {
    const Lanes solved = panel.col(k);
    for (int t = 0; t < kTile; ++t) sums[t] -= strip[k * kTile + t] * solved;
  }
}

}  // namespace

void Cholesky::Reserve(Index capacity) {
  strips_.conservativeResize(kTile, StripOf(capacity));
  inverse_diagonal_.conservativeResize(capacity);
}

// With V = L^-1 k(above, new), the new rows are [V', chol(k(new, new) - V'V)].
[[gnu::flatten]] void Cholesky::SetRows(Index first, const Lanes& noise,
                                        Panel& panel) {
  Solve(0, first, panel);
  for (Index tile = first; tile < first + kLanes; tile += kTile) {
    const Index offset = tile - first;
    auto strip = strips_.middleCols(StripOf(tile), tile + kTile);
    for (Index k = 0; k < tile; ++k) {
      strip.col(k) = panel.col(k).segment<kTile>(offset);
    }
    Sums sums = SumsOf(panel, tile);
    Eliminate(strip.data(), panel, 0, tile, sums);
    for (int t = 0; t < kTile; ++t) panel.col(tile + t) = sums[t];
    for (int t = 0; t < kTile; ++t) {
      // What is left is a posterior variance, negative only through rounding.
      // So the pivot is at least the noise, and factoring cannot fail.
      const double inverse =
          1 / std::sqrt(std::max(panel(offset + t, tile + t), 0.0) +
                        noise[offset + t]);
      inverse_diagonal_[tile + t] = inverse;
      const Lanes column = panel.col(tile + t) * inverse;
      panel.col(tile + t) = column;
      strip.col(tile + t) = column.segment<kTile>(offset);
      strip.col(tile + t).head(t + 1).setZero();
      for (int later = t + 1; later < kTile; ++later) {
        panel.col(tile + later) -= column[offset + later] * column;
      }
    }
  }
}

[[gnu::flatten]] void Cholesky::Solve(Index begin, Index end,
                                      Panel& panel) const {
  for (Index tile = begin; tile < end; tile += kTile) {
    const double* const strip = &strips_(0, StripOf(tile));
    Sums sums = SumsOf(panel, tile);
    Eliminate(strip, panel, begin, tile, sums);
#pragma GCC unroll 8
    for (int t = 0; t < kTile; ++t) {
      sums[t] *= inverse_diagonal_[tile + t];
      panel.col(tile + t) = sums[t];
      for (int later = t + 1; later < kTile; ++later) {
        sums[later] -= strip[(tile + t) * kTile + later] * sums[t];
      }
    }
  }
}

[[gnu::flatten]] void Cholesky::SolveTransposed(Index begin, Index end,
                                                Panel& panel) const {
  for (Index tile = end - kTile; tile >= begin; tile -= kTile) {
    Sums sums = SumsOf(panel, tile);
    for (Index below = tile + kTile; below < end; below += kTile) {
      const double* const block = &strips_(0, StripOf(below) + tile);
#pragma GCC unroll 1
      for (int k = 0; k < kTile; ++k) {
        const Lanes solved = panel.col(below + k);
        for (int t = 0; t < kTile; ++t)
          sums[t] -= block[t * kTile + k] * solved;
      }
    }
    const double* const block = &strips_(0, StripOf(tile) + tile);
#pragma GCC unroll 8
    for (int t = kTile - 1; t >= 0; --t) {
      sums[t] *= inverse_diagonal_[tile + t];
      panel.col(tile + t) = sums[t];
      for (int earlier = 0; earlier < t; ++earlier) {
        sums[earlier] -= block[earlier * kTile + t] * sums[t];
      }
    }
  }
}

// The diagonal blocks are stored with zeros on and above the diagonal, so whole
// columns of them can be subtracted.
[[gnu::flatten]] void Cholesky::Solve(Index end, Eigen::ArrayXd& vector) const {
  constexpr int kChains = 4;
  for (Index tile = 0; tile < end; tile += kTile) {
    const auto strip = strips_.middleCols(StripOf(tile), tile + kTile);
    std::array<Tile, kChains> sums;
    sums.fill(Tile::Zero());
    for (Index k = 0; k < tile; k += kChains) {
      for (int c = 0; c < kChains; ++c) {
        sums[c] += strip.col(k + c) * vector[k + c];
      }
    }
    Tile rest = vector.segment<kTile>(tile) -
                ((sums[0] + sums[1]) + (sums[2] + sums[3]));
    const Tile inverses = inverse_diagonal_.segment<kTile>(tile);
    for (int t = 0; t + 1 < kTile; ++t) {
      rest -= (strip.col(tile + t) * inverses[t]) * rest[t];
    }
    vector.segment<kTile>(tile) = rest * inverses;
  }
}

[[gnu::flatten]] void Cholesky::SolveTransposed(Index end,
                                                Eigen::ArrayXd& vector) const {
  for (Index tile = end - kTile; tile >= 0; tile -= kTile) {
    std::array<Tile, kTile> sums;
    sums.fill(Tile::Zero());
    for (Index below = tile + kTile; below < end; below += kTile) {
      const Tile solved = vector.segment<kTile>(below);
      for (int t = 0; t < kTile; ++t) {
        sums[t] += strips_.col(StripOf(below) + tile + t) * solved;
      }
    }
    const double* const block = &strips_(0, StripOf(tile) + tile);
    std::array<double, kTile> rest{};
    for (int t = 0; t < kTile; ++t) rest[t] = vector[tile + t] - sums[t].sum();
#pragma GCC unroll 8
    for (int t = kTile - 1; t >= 0; --t) {
      const double solved = rest[t] * inverse_diagonal_[tile + t];
      vector[tile + t] = solved;
      for (int earlier = 0; earlier < t; ++earlier) {
        rest[earlier] -= block[earlier * kTile + t] * solved;
      }
    }
  }
}

double Cholesky::LogDeterminant(Index size) const {
  return -2 * inverse_diagonal_.head(size).log().sum();
}

}  // namespace kriger::gp::engine
