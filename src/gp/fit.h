// Fits the model's hyperparameters to data.

#ifndef KRIGER_GP_FIT_H_
#define KRIGER_GP_FIT_H_

#include <span>
#include <utility>
#include <vector>

#include "gp/hyperparameters.h"
#include "gp/model.h"
#include "gp/posterior.h"
#include "gp/warp.h"

namespace kriger::gp {

struct Dataset {
  // Row after row.
  std::vector<double> inputs;
  // Either shortfalls (warp.h), not all equal, which get a fitted warp and
  // bowl; or targets of about unit size, which are taken as they are.
  std::vector<double> values;
  bool holds_shortfalls = false;
  // Each row's known noise variance, on top of the fitted one.
  std::vector<double> extra_noise;
  // Each row's share, from 0 to 1, of the fitted noise of outliers. None if
  // empty.
  std::vector<double> outlier_shares;
  // The layout's trends, with weights that bring them to about unit size. None
  // if empty. One that is weightless needs no source.
  std::vector<Trend> trends;
};

// The trends that count, with their fitted weights, curves and shifts.
std::vector<Trend> TrendsOf(const Layout& layout, const Dataset& data,
                            std::span<const double> hyperparameters);

// Adds `sign` times the prior mean's bowl and trends to a value for each row.
void AddMean(const Layout& layout, const Dataset& data,
             std::span<const double> hyperparameters, double sign,
             std::span<double> values);

// The targets for the model: warped, and less that part of the prior mean.
void TargetsOf(const Layout& layout, const Dataset& data,
               std::span<const double> hyperparameters, Warped& warped);

// Sets `noise` to each row's whole noise variance.
void NoiseOf(const Dataset& data, std::span<const double> hyperparameters,
             std::vector<double>& noise);

// The hyperparameters' posterior. The arguments must outlive it, and `model` is
// left conditioned on whatever was tried last.
class Fitter {
 public:
  Fitter(const Layout& layout, const Dataset& data, Model& model)
      : Fitter(layout, data, model, Prior(layout)) {}
  Fitter(const Layout& layout, const Dataset& data, Model& model, Prior prior)
      : layout_(layout), data_(data), model_(model), prior_(std::move(prior)) {}

  const Prior& prior() const { return prior_; }

  // The log density, up to a constant, and its gradient.
  double LogPosterior(std::span<const double> hyperparameters,
                      std::span<double> gradient);

  // Climbs from `hyperparameters` to a mode, and returns LogPosterior there.
  double Fit(int max_evaluations, Hyperparameters& hyperparameters);

 private:
  void AddTrendSlopes(std::span<const double> hyperparameters,
                      std::span<double> gradient) const;

  const Layout& layout_;
  const Dataset& data_;
  Model& model_;
  const Prior prior_;
  std::vector<double> noise_;
  Warped warped_;
  Likelihood likelihood_;
};

}  // namespace kriger::gp

#endif  // KRIGER_GP_FIT_H_
