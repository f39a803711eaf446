// Keeps Gaussian processes in step with a study's results: one for a quantity,
// and with the first objective another for whether trials survive.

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
#include "gp/posterior.h"
#include "search/encoding.h"
#include "search/fit_state.h"
#include "search/history.h"
#include "search/training_set.h"

namespace kriger::search {

class PastModels;

// Everything here but `state_` is a cache: a function of that state and the
// history, however it came about. So a restart changes no suggestion.
class Surrogate {
 public:
  struct Options {
    Quantity quantity = {};
    // Which results matter most, if not those with the best first objective. It
    // must outlive the surrogate.
    const Goals* goals = nullptr;
    // Each study's model becomes a trend in the prior mean.
    std::span<const PastStudy> past = {};
    // A fit costs n^3 and a prediction n^2, so each sees only so many results.
    // The model also sees those that have come in since the fit.
    int max_fit_rows = 256;
    int max_model_rows = 400;
  };

  Surrogate(const Encoding& encoding, const gp::Backend& backend,
            const std::string& saved_state);
  Surrogate(const Encoding& encoding, const gp::Backend& backend,
            const std::string& saved_state, const Options& options);
  ~Surrogate();

  // Takes in the history's results, refitting if that is due. Returns false if
  // they teach nothing yet, and then only training() may be used.
  bool Update(const History& history);
  // What the latest Update returned.
  bool has_model() const { return has_model_; }

  // Conditions the model on the results, and on these rows of features as if
  // each would score exactly its posterior mean.
  void Condition(std::span<const double> pending);

  // Of the targets.
  gp::Posterior& posterior() { return posterior_; }
  // The same without the bowl and the trends.
  gp::Model& model() { return *model_; }
  // Above 0 where trials are expected to give a value. It is conditioned only
  // if the training set has failed inputs.
  gp::Posterior& survival() { return survival_; }
  bool has_survival() const {
    return has_model_ && quantity_.is_first() &&
           !training_.failed_inputs().empty();
  }
  const gp::Kernel& kernel() const { return kernel_; }
  const TrainingSet& training() const { return training_; }

  const Quantity& quantity() const { return quantity_; }
  // A limited metric's targets may fall as its values rise.
  double TargetOf(double value) const {
    return target_scale_.TargetOf(training_.sign() * value);
  }
  const gp::TargetScale& target_scale() const { return target_scale_; }
  // The noise variance that all results share.
  double noise() const;
  // At the points of the latest Condition.
  const std::vector<double>& pending_means() const { return pending_means_; }

  PastModels& past() { return *past_; }
  // From 0 to 1, how much of the results each past study explains.
  const std::vector<double>& trust() const { return trust_; }
  // The most that any does; 0 without a model.
  double most_trust() const;

  // A few indices of training().units(), best first by posterior mean,
  // which is less easily fooled by a lucky trial than the score is.
  const std::vector<int>& best_rows() const { return best_rows_; }

  // The index of the one with the best score.
  int winning_row() const { return winning_row_; }

  // The value to beat, among scored and pending trials.
  double incumbent() const;
  // The same for one trial, from its posterior mean and its own target.
  static double ToBeat(double mean, double target);

  std::string SaveState() const { return FormatFitState(state_); }

 private:
  bool IsFitDue(const History& history) const;
  void Fit(const History& history);
  void Refit(const gp::Dataset& data, const gp::Prior& prior, gp::Model& model,
             gp::Hyperparameters& hyperparameters) const;
  // Takes these results into the training set, with their trends.
  bool Assign(const History& history, std::span<const int> rows,
              size_t settled);
  gp::Prior PriorAfterPast();
  void RankResults();
  // Rows of training().objective().
  std::vector<int> BestObjectiveRows(int count) const;

  const Encoding& encoding_;
  Quantity quantity_;
  const Goals* goals_;
  int max_fit_rows_;
  int max_model_rows_;
  std::unique_ptr<PastModels> past_;
  // The encoding's, with a trend for each past study.
  gp::Layout layout_;
  gp::Prior prior_;
  std::unique_ptr<gp::Model> model_;
  std::unique_ptr<gp::Model> survival_model_;
  gp::Posterior posterior_;
  gp::Posterior survival_;
  FitState state_;
  bool has_model_ = false;

  // The model's share of the results that the latest fit saw, and their digest.
  std::vector<int> selection_;
  std::optional<uint64_t> selection_digest_;
  TrainingSet training_;
  gp::Kernel kernel_;
  // Empty until the first Condition after an Update.
  std::vector<double> inputs_;
  std::vector<double> noise_;
  gp::Warped warped_;
  gp::TargetScale target_scale_;
  std::vector<double> trust_;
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
