// The results that the model learns from, as its inputs and targets.

#ifndef KRIGER_SEARCH_TRAINING_SET_H_
#define KRIGER_SEARCH_TRAINING_SET_H_

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "gp/fit.h"
#include "search/encoding.h"
#include "search/goals.h"
#include "search/history.h"
#include "search/quantity.h"

namespace kriger::search {

class TrainingSet {
 public:
  // With `goals`, a result that lacks a metric which earlier ones had counts as
  // a failure.
  explicit TrainingSet(const Encoding& encoding, Quantity quantity = {},
                       const Goals* goals = nullptr)
      : encoding_(encoding), quantity_(quantity), goals_(goals) {}

  // Scores are the quantity's values times this, which is 1 or -1.
  double sign() const { return sign_; }
  void set_sign(double sign) { sign_ = sign; }

  // Takes these of the history's results, encoding only the rows that changed.
  // Returns false if their outcomes do not differ.
  //
  // Each row's noise is judged on the scale of the first `settled` alone. Later
  // results then change no earlier row's noise, and the model keeps its factor.
  bool Assign(const History& history, std::span<const int> selection,
              size_t settled);

  // Every result, with the target 1 if it gave a value and -1 if it failed or
  // diverged, and the same rows as units.
  const gp::Dataset& survival() const { return survival_; }
  const std::vector<Units>& units() const { return units_; }

  // The results that the objective's model sees, and their rows in survival().
  // Failures are left out once a few trials have worked: as bad values they
  // would make a cliff, and hide a good region that lies right beside them.
  const gp::Dataset& objective() const { return objective_; }
  const std::vector<int>& objective_rows() const { return objective_rows_; }
  // The inputs that were left out.
  const std::vector<double>& failed_inputs() const { return failed_inputs_; }

  // What made objective()'s values shortfalls.
  const gp::ShortfallScale& scale() const { return scale_; }
  void SetTrends(std::vector<gp::Trend> trends) {
    objective_.trends = std::move(trends);
  }

  // Whether a row of objective() is a final score at a point that could be
  // suggested, so may be the one to beat.
  bool IsScored(size_t row) const {
    return scored_[row] && rows_[objective_rows_[row]].can_suggest;
  }

  // Whether every row is inside the space, and the inputs of those that are.
  bool is_all_inside() const { return is_all_inside_; }
  const std::vector<double>& inside_inputs() const {
    return is_all_inside_ ? survival_.inputs : inside_inputs_;
  }

 private:
  struct Row {
    uint64_t fingerprint;
    Encoding::Place place;
    bool can_suggest;
  };

  void EncodeInputs(const History& history, std::span<const int> selection);
  // NaN for a trial that gave no value.
  std::vector<double> ScoresOf(
      std::span<const Observation* const> trials) const;
  // NaN if the goals are plain.
  double UsualScore(std::span<const double> scores) const;
  void AssignNoise(size_t settled);
  void CapStoppedTrials();

  const Encoding& encoding_;
  Quantity quantity_;
  const Goals* goals_;
  double sign_ = 1;
  std::vector<Row> rows_;
  bool is_all_inside_ = true;
  std::vector<double> inside_inputs_;
  gp::ShortfallScale scale_;
  std::vector<Units> units_;
  gp::Dataset survival_;
  gp::Dataset objective_;
  std::vector<int> objective_rows_;
  std::vector<double> failed_inputs_;
  std::vector<bool> scored_;
  // The trial of each row of `objective_`.
  std::vector<const Observation*> trials_;
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_TRAINING_SET_H_
