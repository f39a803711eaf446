// Turns raw scores into targets that a Gaussian process can describe.

#ifndef KRIGER_GP_WARP_H_
#define KRIGER_GP_WARP_H_

#include <span>
#include <vector>

namespace kriger::gp {

// Replaces with NaN the scores of runs that blew up: those that are a million
// times larger than all the better ones, of which there are at least three.
// Higher scores are better, here and below, and NaN is a failure.
void FailDiverged(std::span<double> scores);

// Measures a score's shortfall: how far it lies below the best of some scores,
// in units of their median's distance. Shortfalls above 15 are compressed so
// hard that none passes 53, and a failure's is just beyond the largest of
// theirs.
class ShortfallScale {
 public:
  explicit ShortfallScale(std::span<const double> scores);

  // Negative for a score above the best.
  double Of(double score) const;

 private:
  double best_ = 0;
  // 0 if the scores that are not failures are all equal.
  double half_unit_ = 0;
  double failure_ = 0;
};

// Replaces each score by its shortfall among them. Returns false, leaving
// zeros, when there is no difference to learn from.
bool ToShortfalls(std::span<double> scores);

// The targets are -ln(offset + shortfall), standardized. A large offset leaves
// the scores as they are; a small one suits losses that span many powers of
// ten. The fit chooses it, for which it needs the Jacobian.
struct Warped {
  std::vector<double> targets;
  double log_jacobian = 0;
  // Derivatives of both by the offset's logarithm.
  std::vector<double> target_slopes;
  double jacobian_slope = 0;
};

// The shortfalls are not all equal.
void Warp(std::span<const double> shortfalls, double log_offset,
          Warped& warped);

}  // namespace kriger::gp

#endif  // KRIGER_GP_WARP_H_
