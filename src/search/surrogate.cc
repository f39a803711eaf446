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

}  // namespace

Surrogate::Surrogate(const Encoding& encoding, const gp::Backend& backend,
                     const std::string& saved_state)
    : encoding_(encoding),
      model_(backend.NewModel()),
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
  kernel_ = gp::KernelOf(encoding_.layout(), state_.hyperparameters);
  return training_.Assign(history, rows);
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
  gp::Fitter fitter(encoding_.layout(), training_.data(), *model_);
  const double warm = fitter.Fit(kWarmEvaluations, state_.hyperparameters);
  if (state_.fits++ % kFitsPerFreshStart == 0) {
    gp::Hyperparameters fresh = gp::PriorMode(encoding_.layout());
    if (fitter.Fit(kFreshEvaluations, fresh) > warm) {
      state_.hyperparameters = fresh;
    }
  }
}

void Surrogate::Condition(std::span<const double> pending) {
  const gp::Dataset& data = training_.data();
  const size_t count = pending.size() / encoding_.layout().columns();
  inputs_ = data.inputs;
  inputs_.insert(inputs_.end(), pending.begin(), pending.end());
  gp::NoiseOf(data, state_.hyperparameters, noise_);
  // Without noise, so that no doubt is left there to draw another trial.
  noise_.resize(noise_.size() + count, gp::kNoiseFloor);
  model_->Condition(kernel_, inputs_, noise_, data.targets);

  std::vector<double> means(count);
  std::vector<double> variances(count);
  model_->Predict(pending, means, variances);
  means.push_back(model_->FittedMeans()[BestRows(1).front()]);
  incumbent_ = std::ranges::max(means);
}

std::vector<int> Surrogate::BestRows(int count) const {
  const std::span<const double> means = model_->FittedMeans();
  std::vector<int> rows(means.size());
  std::iota(rows.begin(), rows.end(), 0);
  const auto end = rows.begin() + std::min<int64_t>(count, std::ssize(rows));
  std::ranges::partial_sort(rows, end, {}, [&](int row) {
    return std::tuple(!training_.IsScored(row), -means[row], row);
  });
  rows.erase(end, rows.end());
  return rows;
}

}  // namespace kriger::search
