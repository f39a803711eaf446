#include "search/surrogate.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace kriger::search {
namespace {

// A fit costs n^3 and a prediction n^2, so each sees only so many results. The
// model also sees those that have come in since the fit.
constexpr int kMaxFitRows = 256;
constexpr int kMaxModelRows = 400;

// Up to here every result brings a fit. Later, a tenth more results do, or
// kMaxResultsBetweenFits.
constexpr int64_t kFewResults = 30;
constexpr int64_t kMaxResultsBetweenFits = 100;

// A fit starts from the previous one, which may sit on a peak that newer data
// have made a minor one. So some fits also start afresh.
constexpr int kFitsPerFreshStart = 4;
constexpr int kWarmEvaluations = 20;
constexpr int kFreshEvaluations = 40;

// A failure shows no value, but nothing more will be learnt at its place. So it
// takes away the doubt there, down to about this variance.
constexpr double kDoubtLeftByFailure = 0.01;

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
  if (!training_.Assign(history, rows)) return false;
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
  if (!training_.Assign(history, SelectResults(encoding_, history,
                                               state_.results, kMaxFitRows))) {
    return;
  }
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
    gp::Hyperparameters fresh = gp::PriorMode(encoding_.layout());
    if (fitter.Fit(kFreshEvaluations, fresh) > warm) hyperparameters = fresh;
  }
}

void Surrogate::Condition(std::span<const double> pending) {
  const gp::Dataset& data = training_.objective();
  const std::vector<double>& failed = training_.failed_inputs();
  const size_t columns = encoding_.layout().columns();
  inputs_ = data.inputs;
  gp::NoiseOf(data, state_.objective, noise_);
  inputs_.insert(inputs_.end(), failed.begin(), failed.end());
  noise_.resize(inputs_.size() / columns, kDoubtLeftByFailure);
  // Without noise, so that no doubt is left there to draw another trial.
  inputs_.insert(inputs_.end(), pending.begin(), pending.end());
  noise_.resize(inputs_.size() / columns, gp::kNoiseFloor);
  model_->Condition(kernel_, inputs_, noise_, warped_.targets);

  const auto subtract_bowl = [&](std::span<const double> rows,
                                 std::vector<double>& means) {
    for (size_t i = 0; i < means.size(); ++i)
      means[i] -= bowl_.DropAt(rows.subspan(i * columns));
  };
  fitted_.assign(model_->FittedMeans().begin(), model_->FittedMeans().end());
  subtract_bowl(data.inputs, fitted_);
  std::vector<double> means(pending.size() / columns);
  std::vector<double> variances(means.size());
  model_->Predict(pending, means, variances);
  subtract_bowl(pending, means);
  means.push_back(fitted_[BestObjectiveRows(1).front()]);
  incumbent_ = std::ranges::max(means);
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

std::vector<int> Surrogate::BestRows(int count) const {
  std::vector<int> rows = BestObjectiveRows(count);
  for (int& row : rows) row = training_.objective_rows()[row];
  return rows;
}

}  // namespace kriger::search
