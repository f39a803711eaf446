// A Cholesky factor that grows and shrinks by panels of rows.

#ifndef KRIGER_GP_ENGINE_CHOLESKY_H_
#define KRIGER_GP_ENGINE_CHOLESKY_H_

#include "gp/engine/panel.h"

namespace kriger::gp::engine {

// A row's bits depend only on the rows above it, so a factor that was built up
// over many calls equals one that was made at once. Eigen's LLT cannot promise
// that, and its solver allocates and repacks the factor on every call.
//
// Every bound below is a multiple of kTile.
class Cholesky {
 public:
  // Makes room for `capacity` rows, keeping those there are.
  void Reserve(Index capacity);

  // Sets rows [first, first + kLanes), where `first` starts a panel. `panel`
  // holds those rows of the matrix up to column first + kLanes, less `noise` on
  // the diagonal, and is overwritten.
  void SetRows(Index first, const Lanes& noise, Panel& panel);

  // In each lane, solves L x = b or L' x = b in place, for the diagonal block
  // [begin, end) of L.
  void Solve(Index begin, Index end, Panel& panel) const;
  void SolveTransposed(Index begin, Index end, Panel& panel) const;

  // The same for the entries [0, end) of one vector.
  void Solve(Index end, Eigen::ArrayXd& vector) const;
  void SolveTransposed(Index end, Eigen::ArrayXd& vector) const;

  // Of the leading `size` rows and columns of L L'.
  double LogDeterminant(Index size) const;

 private:
  // Where the rows [tile, tile + kTile) start in `strips_`.
  static Index StripOf(Index tile) { return tile * (tile / kTile + 1) / 2; }

  // The factor as strips of kTile rows, each up to the end of its diagonal
  // block: L(tile + t, k) is strips_(t, StripOf(tile) + k). A solve then reads
  // memory from front to back.
  Eigen::Array<double, kTile, Eigen::Dynamic> strips_;
  Eigen::ArrayXd inverse_diagonal_;
};

}  // namespace kriger::gp::engine

#endif  // KRIGER_GP_ENGINE_CHOLESKY_H_
