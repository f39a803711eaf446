// Turns raw scores into targets that a Gaussian process can describe.

#ifndef KRIGER_GP_WARP_H_
#define KRIGER_GP_WARP_H_

#include <cmath>
#include <span>
#include <vector>

namespace kriger::gp {

// Replaces with NaN the scores of runs that blew up: those that are a million
// times larger than all the better ones, of which there are at least three.
// If `usual` is a score, they are also that much larger than it. Higher scores
// are better, here and below, and NaN is a failure.
void FailDiverged(std::span<double> scores, double usual = NAN);

// Measures a score's shortfall: how far it lies below the best of some scores,
// in units of their median's distance. Shortfalls above 15 are compressed so
// hard that none passes 53, and a failure's is just beyond the largest of
// theirs.
class ShortfallScale {
 public:
  ShortfallScale() = default;
  // The unit is at least the distance to `usual`, if that is a score.
  explicit ShortfallScale(std::span<const double> scores, double usual = NAN);

  // Negative for a score above the best.
  double Of(double score) const;
  // How much score a shortfall of 1 stands for.
  double unit() const { return 2 * half_unit_; }

 private:
  double best_ = 0;
  // 0 if the scores that are not failures are all equal.
  double half_unit_ = 0;
  double failure_ = 0;
};

// Replaces each score by its shortfall among them. Returns false, leaving
// zeros, when there is no difference to learn from.
bool ToShortfalls(std::span<double> scores);
bool ToShortfalls(std::span<double> scores, ShortfallScale& scale,
                  double usual = NAN);

// The targets are -ln(offset + shortfall), standardized. A large offset leaves
// the scores as they are; a small one suits losses that span many powers of
// ten. The fit chooses it, for which it needs the Jacobian.
struct Warped {
  std::vector<double> targets;
  double log_jacobian = 0;
  // Derivatives of both by the offset's logarithm.
  std::vector<double> target_slopes;
  double jacobian_slope = 0;
  // What standardized them.
  double centre = 0;
  double deviation = 1;
};

// The shortfalls are not all equal.
void Warp(std::span<const double> shortfalls, double log_offset,
          Warped& warped);

// The whole way from a score to a target, for scores that no trial had. Above
// the best, it goes on in a straight line.
class TargetScale {
 public:
  TargetScale() = default;
  TargetScale(const ShortfallScale& shortfalls, double log_offset,
              const Warped& warped);

  // Infinite for an infinite score.
  double TargetOf(double score) const;

  // A merit is minus the shortfall before compression, so linear in the score.
  double TargetOfMerit(double merit) const;
  double MeritOf(double target) const;

  // The score gained by a unit of target, among the usual results.
  double TypicalSlope() const;

 private:
  double TargetOfShortfall(double shortfall) const;

  ShortfallScale shortfalls_;
  double offset_ = 1;
  double centre_ = 0;
  double deviation_ = 1;
};

}  // namespace kriger::gp

#endif  // KRIGER_GP_WARP_H_
