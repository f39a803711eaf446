#include "simulation.h"

#include <cmath>
#include <cstdlib>
#include <numbers>
#include <utility>

#include "absl/strings/str_cat.h"
#include "search/random.h"
#include "search/searcher.h"

namespace kriger::benchmarks {
namespace {

using search::Observation;

template <typename Value>
Value OrExit(absl::StatusOr<Value> result) {
  if (result.ok()) return *std::move(result);
  std::fprintf(stderr, "%s\n", result.status().ToString().c_str());
  std::exit(EXIT_FAILURE);
}

// By Box and Muller.
double Normal(search::Random& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.Uniform()));
  return radius * std::cos(2 * std::numbers::pi * random.Uniform());
}

double NoiseOf(const Scenario& scenario, search::Random& random) {
  const double normal = Normal(random);
  return scenario.noise *
         (scenario.has_outliers ? std::exp(1.5 * normal) : normal);
}

v1::HyperparameterSpec SpecOf(const Scenario& scenario, int seed) {
  v1::HyperparameterSpec spec;
  spec.set_goal(v1::HyperparameterSpec::MINIMIZE);
  spec.set_hyperparameter_metric_tag("loss");
  spec.set_seed(seed);
  if (scenario.is_random) {
    spec.set_algorithm(v1::HyperparameterSpec::RANDOM_SEARCH);
  }
  spec.set_max_trials(scenario.trials);
  for (int axis = 0; axis < scenario.function.dimensions; ++axis) {
    v1::ParameterSpec& parameter = *spec.add_params();
    parameter.set_parameter_name(absl::StrCat("x", axis));
    parameter.set_type(v1::ParameterSpec::DOUBLE);
    parameter.set_min_value(0);
    parameter.set_max_value(1);
  }
  return spec;
}

}  // namespace

insight::Evidence Simulate(const Scenario& scenario, int seed, bool goes_on) {
  insight::Evidence evidence{
      .study = "benchmark", .spec = SpecOf(scenario, seed), .metric = "loss"};
  const auto searcher = OrExit(search::MakeSearcher(evidence.spec, ""));
  search::Random random(search::Mix(seed, scenario.trials));
  for (int id = 1; id <= scenario.trials * (goes_on ? 2 : 1); ++id) {
    const int budget = scenario.trials * (id > scenario.trials ? 2 : 1);
    const Point point = searcher->Suggest(
        {.next_trial_id = id, .remaining_trials = budget - id + 1})[0];
    const bool fails = random.Uniform() < scenario.failure_rate ||
                       point[0] > scenario.failure_threshold;
    const double value =
        scenario.function.formula(point) + NoiseOf(scenario, random);
    searcher->Observe({.trial_id = id,
                       .point = point,
                       .outcome = fails ? Observation::Outcome::kFailed
                                        : Observation::Outcome::kScored,
                       .score = -value,
                       .end_order = id});
    evidence.results.push_back({.trial_id = id,
                                .point = point,
                                .kind = fails ? insight::Result::Kind::kFailed
                                              : insight::Result::Kind::kFinal,
                                .value = value});
  }
  return evidence;
}

std::unique_ptr<insight::Analysis> Analyze(insight::Evidence evidence) {
  return std::make_unique<insight::Analysis>(std::move(evidence),
                                             OrExit(gp::Backend::Load()));
}

int AxisOf(const std::string& parameter) {
  return std::stoi(parameter.substr(1));
}

std::string Rate::Text() const {
  return cases > 0 ? absl::StrCat(std::lround(100 * share()), "%") : "-";
}

bool Meets(const char* target, bool is_met) {
  std::printf("%s: %s\n", target, is_met ? "yes" : "NO");
  return is_met;
}

}  // namespace kriger::benchmarks
