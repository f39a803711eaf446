#ifndef KRIGER_GP_POSTERIOR_H_
#define KRIGER_GP_POSTERIOR_H_

#include <span>
#include <utility>
#include <vector>

#include "gp/bowl.h"
#include "gp/model.h"

namespace kriger::gp {

// A model's posterior, with the parts of the prior mean put back that were
// taken out of its targets. The model and the trends' sources must outlive it.
class Posterior {
 public:
  // A multiple of another posterior's mean.
  struct Trend {
    double weight;
    Posterior* source;
  };

  explicit Posterior(Model& model) : model_(model) {}

  void SetMean(const Bowl& bowl, std::vector<Trend> trends = {}) {
    bowl_ = bowl;
    trends_ = std::move(trends);
  }

  // As Model's.
  void Predict(std::span<const double> points, std::span<double> means,
               std::span<double> variances);
  void PredictWithGradient(std::span<const double> point,
                           Prediction& prediction);

 private:
  Model& model_;
  Bowl bowl_;
  std::vector<Trend> trends_;
  std::vector<double> trend_means_;
  std::vector<double> unused_variances_;
  Prediction trend_prediction_;
};

}  // namespace kriger::gp

#endif  // KRIGER_GP_POSTERIOR_H_
