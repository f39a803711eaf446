// The model's hyperparameters and their prior.

#ifndef KRIGER_GP_HYPERPARAMETERS_H_
#define KRIGER_GP_HYPERPARAMETERS_H_

#include <span>
#include <vector>

#include "gp/bowl.h"
#include "gp/model.h"

namespace kriger::gp {

// The least noise variance. It keeps K well enough conditioned for doubles.
inline constexpr double kNoiseFloor = 1e-6;

// A trend's shift is measured in this share of a range, which is how far the
// best values of related tasks are expected to lie apart.
inline constexpr double kShiftUnit = 0.09;
// Its curve is this typical one, plus a fitted multiple of the unit.
inline constexpr double kTypicalCurve = 0.25;
inline constexpr double kCurveUnit = 0.4;

// A trend's hyperparameters, of which the last is one for each plain column.
enum TrendPart { kTrendWeight, kTrendCurve, kTrendShifts };

// What the inputs' columns are. Numeric ones span about [0, 1].
struct Layout {
  // The first columns are numeric and the others categorical.
  int numeric_columns = 0;
  // The first of those each hold a whole parameter. They get a bend, and the
  // Bowl covers them.
  int plain_columns = 0;
  // For each column, which of the `lengthscales` it has; columns may share one.
  std::vector<int> lengthscale_of;
  int lengthscales = 0;
  // How many given functions the prior mean has a fitted multiple of.
  int trends = 0;
  std::vector<Siblings> siblings;

  int columns() const { return static_cast<int>(lengthscale_of.size()); }
  // Where the siblings' variance is, if there are any.
  int SiblingIndex() const { return lengthscales + plain_columns; }
  // Where a trend's hyperparameters begin.
  int TrendStart(int trend) const {
    return SiblingIndex() + (siblings.empty() ? 0 : 1) +
           trend * (kTrendShifts + plain_columns);
  }
};

// The natural logarithms of the lengthscales, of the bends and of any siblings'
// variance; each trend's parts; and then these.
enum Other {
  kLogVariance,
  kLogAdditiveVariance,
  kLogOffset,
  kBowlDepth,
  kLogOutlierNoise,
  kLogNoise,
  kOtherCount
};
using Hyperparameters = std::vector<double>;

inline double OtherOf(std::span<const double> hyperparameters, Other which) {
  return hyperparameters.last(kOtherCount)[which];
}

Kernel KernelOf(const Layout& layout, std::span<const double> hyperparameters);

Bowl BowlOf(const Layout& layout, std::span<const double> hyperparameters);

// A bend has a pole outside [0, 1]. Lessens those that would bring it near any
// of `inputs`.
void LimitBends(const Layout& layout, std::span<const double> inputs,
                Hyperparameters& hyperparameters);

// What is believed before any result: docs/optimizer.md has it as a table.
class Prior {
 public:
  explicit Prior(const Layout& layout);

  const Hyperparameters& mode() const { return mode_; }
  const Hyperparameters& lower() const { return lower_; }
  const Hyperparameters& upper() const { return upper_; }

  // Moves the mode of the lengthscales, bends, siblings' variance and noises by
  // this share of the way to those of `others`, which may have other trends. By
  // the same share it expects only what the trend of `others` leaves
  // unexplained.
  void LeanTowards(const Hyperparameters& others, double share);
  void Expect(Other which, double mode);

  // Whether a fit could have given these values.
  bool Allows(const Hyperparameters& hyperparameters) const;

  // Up to a constant. Adds its gradient to `gradient`.
  double LogDensity(std::span<const double> hyperparameters,
                    std::span<double> gradient) const;

 private:
  void Set(size_t index, double mode, double deviation, double lower,
           double upper);

  int lengthscales_;
  int bends_;
  int trends_start_;
  Hyperparameters mode_;
  std::vector<double> deviations_;
  Hyperparameters lower_;
  Hyperparameters upper_;
};

}  // namespace kriger::gp

#endif  // KRIGER_GP_HYPERPARAMETERS_H_
