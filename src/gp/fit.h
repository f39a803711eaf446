// The model's hyperparameters, their prior, and the fit of both to data.

#ifndef KRIGER_GP_FIT_H_
#define KRIGER_GP_FIT_H_

#include <span>
#include <vector>

#include "gp/bowl.h"
#include "gp/model.h"
#include "gp/warp.h"

namespace kriger::gp {

// The least noise variance. It keeps K well enough conditioned for doubles.
inline constexpr double kNoiseFloor = 1e-6;

// What the inputs' columns are. Numeric ones span about [0, 1].
struct Layout {
  // The first columns are numeric and the others categorical.
  int numeric_columns = 0;
  // The first of those that the Bowl covers.
  int bowl_columns = 0;
  // For each column, which of the `lengthscales` it has; columns may share one.
  std::vector<int> lengthscale_of;
  int lengthscales = 0;

  int columns() const { return static_cast<int>(lengthscale_of.size()); }
};

struct Dataset {
  // Row after row.
  std::vector<double> inputs;
  // Either shortfalls (warp.h), not all equal, which get a fitted warp and
  // bowl; or targets of about unit size, which are taken as they are.
  std::vector<double> values;
  bool holds_shortfalls = false;
  // Each row's known noise variance, on top of the fitted one.
  std::vector<double> extra_noise;
};

// The natural logarithms of the lengthscales, followed by these.
enum Other {
  kLogVariance,
  kLogAdditiveVariance,
  kLogOffset,
  kBowlDepth,
  kLogNoise,
  kOtherCount
};
using Hyperparameters = std::vector<double>;

Kernel KernelOf(const Layout& layout, std::span<const double> hyperparameters);

Bowl BowlOf(const Layout& layout, std::span<const double> hyperparameters);

// The targets for the model: warped, and with the bowl's drop added back.
void TargetsOf(const Layout& layout, const Dataset& data,
               std::span<const double> hyperparameters, Warped& warped);

// Sets `noise` to each row's whole noise variance.
void NoiseOf(const Dataset& data, std::span<const double> hyperparameters,
             std::vector<double>& noise);

// The prior's most likely values.
Hyperparameters PriorMode(const Layout& layout);

// Whether a fit could have given these values.
bool IsPlausible(const Layout& layout, const Hyperparameters& hyperparameters);

// The hyperparameters' posterior. The arguments must outlive it, and `model` is
// left conditioned on whatever was tried last.
class Fitter {
 public:
  Fitter(const Layout& layout, const Dataset& data, Model& model)
      : layout_(layout), data_(data), model_(model) {}

  // The log density, up to a constant, and its gradient.
  double LogPosterior(std::span<const double> hyperparameters,
                      std::span<double> gradient);

  // Climbs from `hyperparameters` to a mode, and returns LogPosterior there.
  double Fit(int max_evaluations, Hyperparameters& hyperparameters);

 private:
  const Layout& layout_;
  const Dataset& data_;
  Model& model_;
  std::vector<double> noise_;
  Warped warped_;
  Likelihood likelihood_;
};

}  // namespace kriger::gp

#endif  // KRIGER_GP_FIT_H_
