#include "gp/engine/cholesky.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace kriger::gp::engine {
namespace {

// Subtracts from columns [tile, tile + kTile) of `panel` its columns
// [begin, end), each times weight(column within the tile, k). Nearly all of the
// engine's arithmetic happens here.
template <typename Weight>
inline void Eliminate(Index tile, Index begin, Index end, const Weight& weight,
                      Panel& panel) {
  std::array<Lanes, kTile> sums;
  for (int t = 0; t < kTile; ++t) sums[t] = panel.col(tile + t);
  for (Index k = begin; k < end; ++k) {
    const Lanes solved = panel.col(k);
    for (int t = 0; t < kTile; ++t) sums[t] -= weight(t, k) * solved;
  }
  for (int t = 0; t < kTile; ++t) panel.col(tile + t) = sums[t];
}

}  // namespace

void Cholesky::Reserve(Index capacity) {
  lower_.conservativeResize(capacity, capacity);
  inverse_diagonal_.conservativeResize(capacity);
}

// With V = L^-1 k(above, new), the new rows are [V', chol(k(new, new) - V'V)].
void Cholesky::SetRows(Index first, const Lanes& noise, Panel& panel) {
  Solve(0, first, panel);
  for (int lane = 0; lane < kLanes; ++lane) {
    lower_.row(first + lane).head(first) = panel.row(lane).head(first);
  }
  for (Index tile = first; tile < first + kLanes; tile += kTile) {
    Eliminate(
        tile, 0, first, [&](int t, Index k) { return lower_(tile + t, k); },
        panel);
  }
  for (int lane = 0; lane < kLanes; ++lane) {
    const Index row = first + lane;
    for (Index k = first; k < row; ++k) {
      panel.col(row) -= panel(lane, k) * panel.col(k);
      lower_(row, k) = panel(lane, k);
    }
    // What is left is a posterior variance, negative only through rounding. So
    // the pivot is at least the noise, and factoring cannot fail.
    lower_(row, row) = std::sqrt(std::max(panel(lane, row), 0.0) + noise[lane]);
    inverse_diagonal_[row] = 1 / lower_(row, row);
    panel.col(row) *= inverse_diagonal_[row];
  }
}

void Cholesky::Solve(Index begin, Index end, Panel& panel) const {
  for (Index tile = begin; tile < end; tile += kTile) {
    Eliminate(
        tile, begin, tile, [&](int t, Index k) { return lower_(tile + t, k); },
        panel);
    for (int t = 0; t < kTile; ++t) {
      Lanes sum = panel.col(tile + t);
      for (int k = 0; k < t; ++k) {
        sum -= lower_(tile + t, tile + k) * panel.col(tile + k);
      }
      panel.col(tile + t) = sum * inverse_diagonal_[tile + t];
    }
  }
}

void Cholesky::SolveTransposed(Index begin, Index end, Panel& panel) const {
  for (Index tile = end - kTile; tile >= begin; tile -= kTile) {
    Eliminate(
        tile, tile + kTile, end,
        [&](int t, Index k) { return lower_(k, tile + t); }, panel);
    for (int t = kTile - 1; t >= 0; --t) {
      Lanes sum = panel.col(tile + t);
      for (int k = t + 1; k < kTile; ++k) {
        sum -= lower_(tile + k, tile + t) * panel.col(tile + k);
      }
      panel.col(tile + t) = sum * inverse_diagonal_[tile + t];
    }
  }
}

void Cholesky::Solve(Eigen::Ref<Eigen::VectorXd> vector) const {
  lower_.topLeftCorner(vector.size(), vector.size())
      .triangularView<Eigen::Lower>()
      .solveInPlace(vector);
}

void Cholesky::SolveTransposed(Eigen::Ref<Eigen::VectorXd> vector) const {
  lower_.topLeftCorner(vector.size(), vector.size())
      .transpose()
      .triangularView<Eigen::Upper>()
      .solveInPlace(vector);
}

double Cholesky::LogDeterminant(Index size) const {
  return -2 * inverse_diagonal_.head(size).log().sum();
}

}  // namespace kriger::gp::engine
