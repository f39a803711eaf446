#ifndef KRIGER_STUDY_OBJECTIVE_H_
#define KRIGER_STUDY_OBJECTIVE_H_

#include <optional>
#include <string>

#include "kriger/v1/config.pb.h"
#include "kriger/v1/study.pb.h"
#include "study/measurements.h"
#include "study/series.h"

namespace kriger {

// Whether the trial ran to its end, or was stopped with nothing left to gain.
bool HasFinalValue(const v1::Trial& trial);

// What a study optimizes: which value of a trial counts, and which is better.
class Objective {
 public:
  explicit Objective(const v1::HyperparameterSpec& spec);

  // A job with no search space need not have an objective.
  bool exists() const { return !metric_.empty(); }
  const std::string& metric() const { return metric_; }

  // `value` on a scale where higher is better. Nothing else flips the sign.
  double Score(double value) const { return minimize_ ? -value : value; }
  double Value(double score) const { return Score(score); }

  // Whether a trial's best value counts, rather than its last.
  bool best_counts() const { return best_counts_; }

  // The best finite value.
  std::optional<Series::Sample> Best(const Series& series) const;

  // The value that counts, which may be NaN or infinite.
  std::optional<Series::Sample> Select(const Measurements& measurements) const;

  // Sets the trial's objective, step and final metrics.
  void Fill(const Measurements& measurements, v1::Trial& trial) const;

  // Whether a trial may be the study's best, and whether `a` is better than
  // `b`, given that both may. One that was stopped as hopeless beats no trial
  // with a final value, and of equals the earlier wins.
  bool CanWin(const v1::Trial& trial) const;
  bool Beats(const v1::Trial& a, const v1::Trial& b) const;

 private:
  std::string metric_;
  bool minimize_;
  bool best_counts_;
};

}  // namespace kriger

#endif  // KRIGER_STUDY_OBJECTIVE_H_
