#include "insight/analysis.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "insight/domain.h"
#include "insight/importance.h"
#include "insight/jury.h"
#include "insight/outlook.h"
#include "insight/ranges.h"
#include "insight/sections.h"
#include "insight/statistics.h"
#include "insight/widening.h"
#include "insight/wording.h"

namespace kriger::insight {
namespace {

constexpr size_t kLeastToPredict = 4;
constexpr int kLeastToExplain = 10;

// The model has found something if it predicts held-out trials this well, and
// explains the results this much better than noise alone does, as a logarithm.
constexpr double kLeastFit = 0.4;
constexpr double kLeastEvidence = 5;
// Or if it predicts them nearly in order. Where most results are close to
// the best, noise with a heavy tail is a strong rival, but predicts nothing.
// By chance alone, the fit of n results has a deviation of 1 / sqrt(n - 1).
constexpr double kTellingDeviations = 4.6;
constexpr double kLeastTellingFit = 0.65;

constexpr size_t kMostRows = 400;

// A large study is cut down to its best rows, the neighbours of the very best
// and rows that lie far apart. The first half is such a choice too.
std::vector<int> ChooseRows(const Sample& sample, int leader) {
  std::vector<int> all = sample.AllRows();
  if (all.size() <= MetricModel::kMostFitted) return all;
  std::vector<int> chosen = {leader};
  for (const size_t count : {MetricModel::kMostFitted, kMostRows}) {
    const size_t room = count - chosen.size();
    for (const int row : sample.ranking()) {
      if (chosen.size() >= count - room * 9 / 10) break;
      if (std::ranges::count(chosen, row) == 0) chosen.push_back(row);
    }
    sample.AddNearest(leader, all, count - room * 7 / 10, chosen);
    sample.AddFarthest(all, count, chosen);
  }
  if (!sample.Varies(chosen)) {
    chosen.push_back(*std::ranges::find_if(all, [&](int row) {
      return sample.rows()[row].shortfall != sample.rows()[leader].shortfall;
    }));
  }
  return chosen;
}

double HeldOutFit(const MetricModel& model) {
  std::vector<double> observed;
  observed.reserve(model.rows().size());
  for (const int row : model.rows()) {
    observed.push_back(model.sample().rows()[row].shortfall);
  }
  return RankCorrelation(observed, model.held_out());
}

bool HasFoundSomething(const MetricModel& model, double fit) {
  const auto count = static_cast<double>(model.rows().size());
  if (fit >= kLeastTellingFit &&
      fit * std::sqrt(count - 1) >= kTellingDeviations) {
    return true;
  }
  return fit >= kLeastFit &&
         model.EvidenceAgainst(Hypothesis::kNoiseAlone) >= kLeastEvidence;
}

std::string TooFew(int64_t count, int64_t needed, const std::string& metric) {
  return absl::StrCat("it takes ", needed, " trials with a value of ", metric,
                      ", and there ", count == 1 ? "is " : "are ", count);
}

void AddRange(const Domain& domain, MetricModel& model, Jury& jury,
              int parameter, const Margins& margins,
              v1::ParameterFinding& finding) {
  if (auto good = GoodValues(model, parameter, margins)) {
    *finding.mutable_good() = *std::move(good);
  }
  const auto bound = PressedBound(domain, model, jury, parameter, margins);
  if (bound == v1::ParameterFinding::BOUND_UNSPECIFIED) return;
  finding.set_pressed_bound(bound);
  // The bound is good too, whether or not a trial has been there.
  const Parameter& axis = model.sample().space().parameters()[parameter];
  if (bound == v1::ParameterFinding::UPPER) {
    finding.mutable_good()->set_max_value(axis.FromUnit(1));
  } else {
    finding.mutable_good()->set_min_value(axis.FromUnit(0));
  }
  if (const auto wider = Widen(axis, bound)) {
    finding.set_wider_bound(wider->bound);
    finding.set_widening(wider->assignment);
  }
}

void AddCaveats(const Sample& sample, v1::Explanation& explanation) {
  if (sample.results_outside() > 0) {
    explanation.add_caveats(absl::StrCat(
        "This leaves out ", CountOf(sample.results_outside(), "trial"),
        " outside the present search space."));
  }
  if (explanation.parameters().empty()) return;
  if (!sample.has_goal()) {
    explanation.add_caveats(absl::StrCat(
        explanation.metric(), " is no objective, so no values count as good."));
  } else if (sample.ranking().empty()) {
    explanation.add_caveats(
        "No feasible trial has run to its end, so no values count as good.");
  }
}

}  // namespace

Analysis::Analysis(Evidence evidence, gp::Backend backend)
    : sample_(std::move(evidence)), backend_(std::move(backend)) {}

std::string Analysis::Obstacle() const {
  const std::string& metric = sample_.evidence().metric;
  if (metric.empty()) return "the study has no objective";
  if (sample_.encoding().varying().empty()) return "no parameter is tuned";
  if (sample_.rows().size() < kLeastToPredict) {
    return TooFew(std::ssize(sample_.rows()), kLeastToPredict, metric);
  }
  if (!sample_.Varies(sample_.AllRows())) {
    return absl::StrCat("every trial has the same value of ", metric);
  }
  return "";
}

int Analysis::LeadingRow() const {
  if (!sample_.ranking().empty()) return sample_.ranking()[0];
  return static_cast<int>(
      std::ranges::min_element(sample_.rows(), {}, &Row::shortfall) -
      sample_.rows().begin());
}

const Result& Analysis::Leader() const {
  return *sample_.rows()[LeadingRow()].result;
}

MetricModel& Analysis::model() {
  if (!model_) {
    model_.emplace(sample_, ChooseRows(sample_, LeadingRow()),
                   Scope::kWholeSpace, backend_);
  }
  return *model_;
}

Noise* Analysis::noise() {
  if (!std::exchange(has_sought_noise_, true) && sample_.has_goal()) {
    noise_ = Noise::Find(sample_, backend_);
  }
  return noise_ ? &*noise_ : nullptr;
}

const v1::Explanation& Analysis::Explain() {
  if (explanation_) return *explanation_;
  const Evidence& evidence = sample_.evidence();
  v1::Explanation explanation;
  explanation.set_metric(evidence.metric);
  explanation.set_trial_count(static_cast<int>(std::ranges::count_if(
      sample_.rows(), [](const Row& row) { return !row.result->is_rerun; })));
  const std::vector<FailureRegion> failures =
      FindFailureRegions(sample_.space(), evidence.results);
  for (const FailureRegion& region : failures) {
    *explanation.add_failures() = region.description;
  }
  if (sample_.has_goal()) {
    *explanation.mutable_outlook() = OutlookWithoutModel(sample_);
  }
  if (const Noise* found = noise()) explanation.set_noise(found->deviation());
  if (const std::string obstacle = AddModelFindings(failures, explanation);
      !obstacle.empty()) {
    explanation.add_caveats(
        absl::StrCat("No parameters are ranked: ", obstacle, "."));
  }
  AddCaveats(sample_, explanation);
  for (std::string& text : FindingsOf(sample_, explanation)) {
    explanation.add_findings(std::move(text));
  }
  return explanation_.emplace(std::move(explanation));
}

std::string Analysis::AddModelFindings(
    const std::vector<FailureRegion>& failures, v1::Explanation& explanation) {
  const std::string& metric = explanation.metric();
  if (explanation.trial_count() < kLeastToExplain && !metric.empty() &&
      !sample_.encoding().varying().empty()) {
    return TooFew(explanation.trial_count(), kLeastToExplain, metric);
  }
  if (std::string obstacle = Obstacle(); !obstacle.empty()) return obstacle;
  explanation.set_fit(HeldOutFit(model()));
  if (!HasFoundSomething(model(), explanation.fit())) {
    return absl::StrCat("so far, chance could explain the differences in ",
                        metric);
  }

  const Domain domain(sample_, failures);
  Jury jury = MakeJury(model(), backend_);
  std::optional<Margins> margins;
  if (sample_.has_goal() && model().BestRow() >= 0) {
    margins = MarginsOf(domain, model());
    *explanation.mutable_outlook() = OutlookOf(domain, model(), *margins);
  }
  for (const Importance& importance : RankParameters(domain, model(), jury)) {
    v1::ParameterFinding& finding = *explanation.add_parameters();
    finding.set_parameter(
        sample_.space().parameters()[importance.parameter].name());
    finding.set_importance(importance.total);
    finding.set_importance_low(importance.low);
    finding.set_importance_high(importance.high);
    finding.set_main_effect(importance.alone);
    if (margins) {
      AddRange(domain, model(), jury, importance.parameter, *margins, finding);
    }
  }
  return explanation.parameters().empty()
             ? "the constraints and failures leave too little of the space"
             : "";
}

std::vector<v1::Slice> Analysis::Slices(const Point& through) {
  const Units units = sample_.Complete(sample_.encoding().ToUnits(through));
  std::vector<v1::Slice> slices;
  for (const int parameter : sample_.encoding().varying()) {
    slices.push_back(SliceOf(model(), units, parameter));
  }
  return slices;
}

v1::Contour Analysis::Contour(const Point& through, int x, int y) {
  return ContourOf(model(),
                   sample_.Complete(sample_.encoding().ToUnits(through)), x, y);
}

}  // namespace kriger::insight
