// Keeps two Gaussian processes in step with a study's results: one for the
// objective, and one for whether trials survive.

#ifndef KRIGER_SEARCH_SURROGATE_H_
#define KRIGER_SEARCH_SURROGATE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gp/backend.h"
#include "gp/model.h"
#include "search/encoding.h"
#include "search/fit_state.h"
#include "search/history.h"
#include "search/training_set.h"

namespace kriger::search {

// Everything here but `state_` is a cache: a function of that state and the
// history, however it came about. So a restart changes no suggestion.
class Surrogate {
 public:
  Surrogate(const Encoding& encoding, const gp::Backend& backend,
            const std::string& saved_state);

  // Takes in the history's results, refitting if that is due. Returns false if
  // they teach nothing yet, and then only training() may be used.
  bool Update(const History& history);

  // Conditions the model on the results, and on these rows of features as if
  // each would score exactly its posterior mean.
  void Condition(std::span<const double> pending);

  gp::Model& model() { return *model_; }
  // To be subtracted from model()'s means.
  const gp::Bowl& bowl() const { return bowl_; }
  // Above 0 where trials are expected to give a value. It is conditioned only
  // if the training set has failed inputs.
  gp::Model& survival_model() { return *survival_model_; }
  const gp::Kernel& kernel() const { return kernel_; }
  const TrainingSet& training() const { return training_; }

  // A few indices of training().units(), best first by posterior mean,
  // which is less easily fooled by a lucky trial than the score is.
  const std::vector<int>& best_rows() const { return best_rows_; }

  // The index of the one with the best score.
  int winning_row() const { return winning_row_; }

  // The value to beat, among scored and pending trials.
  double incumbent() const;

  std::string SaveState() const { return FormatFitState(state_); }

 private:
  bool IsFitDue(const History& history) const;
  void Fit(const History& history);
  void Refit(const gp::Dataset& data, gp::Model& model,
             gp::Hyperparameters& hyperparameters) const;
  void RankResults();
  void SubtractBowl(std::span<const double> points,
                    std::span<double> values) const;
  // Rows of training().objective().
  std::vector<int> BestObjectiveRows(int count) const;

  const Encoding& encoding_;
  std::unique_ptr<gp::Model> model_;
  std::unique_ptr<gp::Model> survival_model_;
  FitState state_;

  // The model's share of the results that the latest fit saw, and their digest.
  std::vector<int> selection_;
  std::optional<uint64_t> selection_digest_;
  TrainingSet training_;
  gp::Kernel kernel_;
  // Empty until the first Condition after an Update.
  std::vector<double> inputs_;
  std::vector<double> noise_;
  gp::Bowl bowl_;
  gp::Warped warped_;
  // The posterior mean at each row of training().objective().
  std::vector<double> fitted_;
  std::vector<int> best_rows_;
  int winning_row_ = 0;
  double best_mean_ = 0;
  double best_target_ = 0;
  // Of the latest Condition since Update.
  std::vector<double> pending_;
  std::vector<double> pending_means_;
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_SURROGATE_H_
