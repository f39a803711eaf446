#ifndef KRIGER_GP_POSTERIOR_H_
#define KRIGER_GP_POSTERIOR_H_

#include <span>
#include <utility>
#include <vector>

#include "gp/bowl.h"
#include "gp/model.h"

namespace kriger::gp {

class Posterior;

// A multiple of another posterior's mean, moved along the leading columns and
// curved. The two studies have different warps: with z the mean less `centre`,
// (1 - exp(-curve z)) / curve undoes or deepens the source's.
struct Trend {
  Posterior* source = nullptr;
  double weight = 0;
  // The source is read this far from each point, but within its range.
  std::vector<double> shift = {};
  double centre = 0;
  double curve = 0;

  void AddTo(std::span<const double> points, std::span<double> means) const;
  // Sets the value and its gradient, without the weight. Returns the value's
  // derivative by `curve`.
  double ValueAt(std::span<const double> point, Prediction& prediction) const;
};

// A model's posterior, with the parts of the prior mean put back that were
// taken out of its targets. The model and the trends' sources must outlive it.
class Posterior {
 public:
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
  void MeanWithGradient(std::span<const double> point, Prediction& prediction);

 private:
  void AddPriorMean(std::span<const double> point, Prediction& prediction);

  Model& model_;
  Bowl bowl_;
  std::vector<Trend> trends_;
  Prediction trend_prediction_;
};

}  // namespace kriger::gp

#endif  // KRIGER_GP_POSTERIOR_H_
