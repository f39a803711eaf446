// Evidence from random trials of a known function.

#ifndef KRIGER_TESTS_INSIGHT_STUDIES_H_
#define KRIGER_TESTS_INSIGHT_STUDIES_H_

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "insight/analysis.h"
#include "search/random.h"
#include "study/validation.h"
#include "support/proto.h"
#include "support/status.h"

namespace kriger::insight {

using Finding = v1::ParameterFinding;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

// One parameter in protobuf's text format.
inline std::string Param(
    const std::string& name,
    const std::string& fields = "type: DOUBLE min_value: 0 max_value: 1") {
  return absl::StrCat("params { parameter_name: '", name, "' ", fields, " } ");
}

// It minimizes "loss" unless `fields` name a goal.
inline v1::HyperparameterSpec SpecOf(const std::string& fields) {
  v1::StudyConfig config;
  v1::HyperparameterSpec& spec = *config.mutable_hyperparameters();
  spec = test::ParseProto<v1::HyperparameterSpec>(fields);
  if (spec.goal() == 0) spec.set_goal(v1::HyperparameterSpec::MINIMIZE);
  spec.set_hyperparameter_metric_tag("loss");
  test::Unwrap(Normalize(config));
  return config.hyperparameters();
}

// NaN fails a trial.
inline Evidence RandomTrials(const std::string& fields, int count,
                             const std::function<double(const Point&)>& loss,
                             int seed = 1) {
  Evidence evidence{.study = "s", .spec = SpecOf(fields), .metric = "loss"};
  const SearchSpace space(evidence.spec);
  search::Random random(seed);
  std::vector<double> units(space.dimensions());
  while (std::ssize(evidence.results) < count) {
    for (double& unit : units) unit = random.Uniform();
    Result result{.trial_id = std::ssize(evidence.results) + 1,
                  .point = space.FromUnits(units)};
    if (!space.Allows(result.point)) continue;
    result.value = loss(result.point);
    if (std::isnan(result.value)) result.kind = Result::Kind::kFailed;
    evidence.results.push_back(std::move(result));
  }
  return evidence;
}

inline Analysis Analyze(Evidence evidence) {
  return {std::move(evidence), test::Unwrap(gp::Backend::Load())};
}

inline v1::Explanation Explain(Evidence evidence) {
  return Analyze(std::move(evidence)).Explain();
}

inline Finding FindingOf(const v1::Explanation& explanation,
                         const std::string& name) {
  const auto found =
      std::ranges::find(explanation.parameters(), name, &Finding::parameter);
  if (found != explanation.parameters().end()) return *found;
  ADD_FAILURE() << "nothing on " << name << " in " << explanation.DebugString();
  return {};
}

inline double Square(double x) { return x * x; }

}  // namespace kriger::insight

#endif  // KRIGER_TESTS_INSIGHT_STUDIES_H_
