#include "search/surrogate.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace kriger::search {
namespace {

// A fit costs n^3 and a prediction n^2, so each sees only so many results. The
// model also sees those that have come in since the fit.
constexpr int kMaxFitRows = 256;
constexpr int kMaxModelRows = 400;

// Up to here every result brings a fit. Later, a tenth more results do, or
// kMaxResultsBetweenFits.
constexpr int64_t kFewResults = 20;
constexpr int64_t kMaxResultsBetweenFits = 100;

// A fit starts from the previous one, which may sit on a peak that newer data
// have made a minor one. So some fits also start afresh.
constexpr int kFitsPerFreshStart = 8;
constexpr int kWarmEvaluations = 20;
constexpr int kFreshEvaluations = 40;

constexpr int kBestRows = 5;

// A failure shows no value, but nothing more will be learnt at its place. So it
// takes away the doubt there, down to about this variance.
constexpr double kDoubtLeftByFailure = 0.01;

// The winner is the trial that looks best, so under noise a new one has to beat
// the luckiest value. The value to beat lies this far towards that from the
// best posterior mean.
constexpr double kWeightOfLuck = 0.7;

}  // namespace

Surrogate::Surrogate(const Encoding& encoding, const gp::Backend& backend,
                     const std::string& saved_state)
    : encoding_(encoding),
      model_(backend.NewModel()),
      survival_model_(backend.NewModel()),
      state_(ParseFitState(saved_state, encoding.layout())),
      training_(encoding) {}

bool Surrogate::Update(const History& history) {
  if (IsFitDue(history)) Fit(history);
  if (selection_digest_ != state_.digest) {
    selection_digest_ = state_.digest;
    selection_ =
        SelectResults(encoding_, history, state_.results, kMaxModelRows);
  }
  // New results go last, where the model can append them to its factor.
  std::vector<int> rows = selection_;
  for (auto index = state_.results; index < std::ssize(history.results());
       ++index) {
    rows.push_back(static_cast<int>(index));
  }
  pending_.clear();
  inputs_.clear();
  if (!training_.Assign(history, rows, selection_.size())) return false;
  const gp::Layout& layout = encoding_.layout();
  kernel_ = gp::KernelOf(layout, state_.objective);
  bowl_ = gp::BowlOf(layout, state_.objective);
  gp::TargetsOf(layout, training_.objective(), state_.objective, warped_);
  if (!training_.failed_inputs().empty()) {
    const gp::Dataset& survival = training_.survival();
    gp::NoiseOf(survival, state_.survival, noise_);
    survival_model_->Condition(gp::KernelOf(layout, state_.survival),
                               survival.inputs, noise_, survival.values);
  }
  return true;
}

bool Surrogate::IsFitDue(const History& history) const {
  const int64_t added = std::ssize(history.results()) - state_.results;
  // A result that the fit saw was discarded, or has changed.
  if (added < 0 || history.Digest(state_.results) != state_.digest) return true;
  return added >= (state_.results < kFewResults
                       ? 1
                       : std::min(state_.results / 10, kMaxResultsBetweenFits));
}

void Surrogate::Fit(const History& history) {
  state_.results = std::ssize(history.results());
  state_.digest = history.Digest(state_.results);
  const std::vector<int> rows =
      SelectResults(encoding_, history, state_.results, kMaxFitRows);
  if (!training_.Assign(history, rows, rows.size())) return;
  Refit(training_.objective(), *model_, state_.objective);
  if (!training_.failed_inputs().empty()) {
    Refit(training_.survival(), *survival_model_, state_.survival);
  }
  ++state_.fits;
}

void Surrogate::Refit(const gp::Dataset& data, gp::Model& model,
                      gp::Hyperparameters& hyperparameters) const {
  gp::Fitter fitter(encoding_.layout(), data, model);
  const double warm = fitter.Fit(kWarmEvaluations, hyperparameters);
  if (state_.fits % kFitsPerFreshStart == 0) {
    gp::Hyperparameters fresh = fitter.prior().mode();
    if (fitter.Fit(kFreshEvaluations, fresh) > warm) hyperparameters = fresh;
  }
}

void Surrogate::Condition(std::span<const double> pending) {
  const size_t columns = encoding_.layout().columns();
  const bool is_first = inputs_.empty();
  if (is_first) {
    const std::vector<double>& failed = training_.failed_inputs();
    inputs_ = training_.objective().inputs;
    gp::NoiseOf(training_.objective(), state_.objective, noise_);
    inputs_.insert(inputs_.end(), failed.begin(), failed.end());
    noise_.resize(inputs_.size() / columns, kDoubtLeftByFailure);
  }
  inputs_.resize(inputs_.size() - pending_.size());
  inputs_.insert(inputs_.end(), pending.begin(), pending.end());
  // Without noise, so that no doubt is left there to draw another trial.
  noise_.resize(inputs_.size() / columns, gp::kNoiseFloor);
  model_->Condition(kernel_, inputs_, noise_, warped_.targets);
  if (is_first) RankResults();

  // Pending points change no mean, so those of the previous call stand.
  const size_t known =
      (std::ranges::mismatch(pending, pending_).in1 - pending.begin()) /
      columns;
  pending_.assign(pending.begin(), pending.end());
  pending_means_.resize(pending.size() / columns);
  const std::span<const double> points = pending.subspan(known * columns);
  const std::span<double> means = std::span(pending_means_).subspan(known);
  std::vector<double> variances(means.size());
  model_->Predict(points, means, variances);
  SubtractBowl(points, means);
}

double Surrogate::incumbent() const {
  double mean = best_mean_;
  for (const double pending : pending_means_) mean = std::max(mean, pending);
  return mean + kWeightOfLuck * std::max(best_target_ - mean, 0.0);
}

void Surrogate::RankResults() {
  const std::vector<double>& inputs = training_.objective().inputs;
  fitted_.assign(model_->FittedMeans().begin(), model_->FittedMeans().end());
  SubtractBowl(inputs, fitted_);
  best_rows_ = BestObjectiveRows(kBestRows);
  best_target_ = best_mean_ = fitted_[best_rows_.front()];
  for (int& row : best_rows_) row = training_.objective_rows()[row];
  const std::vector<double>& shortfalls = training_.objective().values;
  size_t winner = 0;
  for (size_t row = 1; row < shortfalls.size(); ++row) {
    if (std::pair(!training_.IsScored(row), shortfalls[row]) <
        std::pair(!training_.IsScored(winner), shortfalls[winner]))
      winner = row;
  }
  winning_row_ = training_.objective_rows()[winner];
  std::vector<double> targets = warped_.targets;
  SubtractBowl(inputs, targets);
  for (size_t row = 0; row < targets.size(); ++row) {
    if (training_.IsScored(row))
      best_target_ = std::max(best_target_, targets[row]);
  }
}

void Surrogate::SubtractBowl(std::span<const double> points,
                             std::span<double> values) const {
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] -= bowl_.DropAt(points.subspan(i * encoding_.layout().columns()));
  }
}

std::vector<int> Surrogate::BestObjectiveRows(int count) const {
  std::vector<int> rows(fitted_.size());
  std::iota(rows.begin(), rows.end(), 0);
  const auto end = rows.begin() + std::min<int64_t>(count, std::ssize(rows));
  std::ranges::partial_sort(rows, end, {}, [&](int row) {
    return std::tuple(!training_.IsScored(row), -fitted_[row], row);
  });
  rows.erase(end, rows.end());
  return rows;
}

}  // namespace kriger::search
