#include "search/surrogate.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "search/past_models.h"
#include "search/result_selection.h"
#include "search/siblings.h"

namespace kriger::search {
namespace {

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

// A front spans an objective's whole range, so the warp is expected to leave
// the objective nearly as it is.
constexpr double kTradeOffLogOffset = 3;

// A past study that is trusted this much lends its whole fit as the prior.
constexpr double kFullTrust = 0.7;

// The warp can draw in a long tail only at the low end. Which end of a limited
// metric is the good one does not matter, so its tail is turned to there.
double SignFor(const Quantity& quantity,
               std::span<const History::Result> results) {
  if (quantity.kind != Quantity::Kind::kLimited) return 1;
  std::vector<double> values;
  for (const History::Result& result : results) {
    const double value = quantity.Of(*result.observation);
    if (!std::isnan(value)) values.push_back(value);
  }
  if (values.size() < 3) return -1;
  std::ranges::sort(values);
  const double median = values[values.size() / 2];
  return values.back() - median >= median - values.front() ? -1 : 1;
}

gp::Layout LayoutFor(const Encoding& encoding, size_t trends) {
  gp::Layout layout = encoding.layout();
  layout.trends = static_cast<int>(trends);
  layout.siblings = FindSiblings(encoding);
  return layout;
}

gp::Prior PriorFor(const gp::Layout& layout,
                   const Surrogate::Options& options) {
  gp::Prior prior(layout);
  if (options.goals != nullptr && options.goals->objectives().size() > 1) {
    prior.Expect(gp::kLogOffset, kTradeOffLogOffset);
  }
  return prior;
}

}  // namespace

Surrogate::Surrogate(const Encoding& encoding, const gp::Backend& backend,
                     const std::string& saved_state)
    : Surrogate(encoding, backend, saved_state, Options()) {}

Surrogate::Surrogate(const Encoding& encoding, const gp::Backend& backend,
                     const std::string& saved_state, const Options& options)
    : encoding_(encoding),
      quantity_(options.quantity),
      goals_(options.goals),
      max_fit_rows_(options.max_fit_rows),
      max_model_rows_(options.max_model_rows),
      past_(std::make_unique<PastModels>(encoding, backend, quantity_,
                                         options.past)),
      layout_(LayoutFor(encoding, past_->size())),
      prior_(PriorFor(layout_, options)),
      model_(backend.NewModel()),
      survival_model_(backend.NewModel()),
      posterior_(*model_),
      survival_(*survival_model_),
      state_(ParseFitState(saved_state, prior_)),
      training_(encoding, quantity_, goals_),
      trust_(past_->size()) {}

Surrogate::~Surrogate() = default;

bool Surrogate::Update(const History& history) {
  if (IsFitDue(history)) Fit(history);
  if (selection_digest_ != state_.digest) {
    selection_digest_ = state_.digest;
    selection_ = SelectResults(encoding_, history, state_.results,
                               max_model_rows_, goals_);
  }
  // New results go last, where the model can append them to its factor.
  std::vector<int> rows = selection_;
  for (auto index = state_.results; index < std::ssize(history.results());
       ++index) {
    rows.push_back(static_cast<int>(index));
  }
  pending_.clear();
  inputs_.clear();
  has_model_ = Assign(history, rows, selection_.size());
  if (!has_model_) return false;
  const auto kernel_of = [&](gp::Hyperparameters hyperparameters) {
    if (!training_.is_all_inside()) {
      gp::LimitBends(layout_, training_.survival().inputs, hyperparameters);
    }
    return gp::KernelOf(layout_, hyperparameters);
  };
  kernel_ = kernel_of(state_.objective);
  gp::TargetsOf(layout_, training_.objective(), state_.objective, warped_);
  target_scale_ = {training_.scale(),
                   gp::OtherOf(state_.objective, gp::kLogOffset), warped_};
  posterior_.SetMean(
      gp::BowlOf(layout_, state_.objective),
      gp::TrendsOf(layout_, training_.objective(), state_.objective));
  if (has_survival()) {
    const gp::Dataset& survival = training_.survival();
    gp::NoiseOf(survival, state_.survival, noise_);
    survival_model_->Condition(kernel_of(state_.survival), survival.inputs,
                               noise_, survival.values);
  }
  return true;
}

bool Surrogate::Assign(const History& history, std::span<const int> rows,
                       size_t settled) {
  training_.set_sign(
      SignFor(quantity_, std::span(history.results()).first(state_.results)));
  if (!training_.Assign(history, rows, settled)) return false;
  if (past_->size() > 0) {
    training_.SetTrends(past_->TrendsFor(training_, trust_));
  }
  return true;
}

// Which parameters matter, on what scale, and how noisy the results are carries
// over from related studies.
gp::Prior Surrogate::PriorAfterPast() {
  gp::Prior prior = prior_;
  if (trust_.empty()) return prior;
  const auto most = std::ranges::max_element(trust_);
  prior.LeanTowards(past_->model(most - trust_.begin()).state_.objective,
                    std::min(*most / kFullTrust, 1.0));
  return prior;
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
      SelectResults(encoding_, history, state_.results, max_fit_rows_, goals_);
  if (!Assign(history, rows, rows.size())) return;
  Refit(training_.objective(), PriorAfterPast(), *model_, state_.objective);
  if (quantity_.is_first() && !training_.failed_inputs().empty()) {
    Refit(training_.survival(), gp::Prior(layout_), *survival_model_,
          state_.survival);
  }
  ++state_.fits;
}

void Surrogate::Refit(const gp::Dataset& data, const gp::Prior& prior,
                      gp::Model& model,
                      gp::Hyperparameters& hyperparameters) const {
  gp::Fitter fitter(layout_, data, model, prior);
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
  posterior_.Predict(points, means, {});
}

double Surrogate::incumbent() const {
  double mean = best_mean_;
  for (const double pending : pending_means_) mean = std::max(mean, pending);
  return ToBeat(mean, best_target_);
}

double Surrogate::ToBeat(double mean, double target) {
  return mean + kWeightOfLuck * std::max(target - mean, 0.0);
}

double Surrogate::most_trust() const {
  return has_model_ && !trust_.empty() ? std::ranges::max(trust_) : 0;
}

double Surrogate::noise() const {
  return std::exp(gp::OtherOf(state_.objective, gp::kLogNoise));
}

void Surrogate::RankResults() {
  const auto add_mean = [&](std::span<double> values) {
    gp::AddMean(layout_, training_.objective(), state_.objective, 1, values);
  };
  fitted_.assign(model_->FittedMeans().begin(), model_->FittedMeans().end());
  add_mean(fitted_);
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
  add_mean(targets);
  for (size_t row = 0; row < targets.size(); ++row) {
    if (training_.IsScored(row))
      best_target_ = std::max(best_target_, targets[row]);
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
