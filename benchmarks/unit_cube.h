// Minimization over [0, 1]^d through the public optimizer.

#ifndef KRIGER_BENCHMARKS_UNIT_CUBE_H_
#define KRIGER_BENCHMARKS_UNIT_CUBE_H_

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kriger/optimizer.h"

namespace kriger::benchmarks {

// Ends the program on an error.
inline void Check(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << status.message() << '\n';
  std::exit(EXIT_FAILURE);
}

inline std::string AxisName(size_t axis) { return "x" + std::to_string(axis); }

inline Optimizer MakeMinimizer(
    int dimensions, int64_t seed,
    Optimizer::Algorithm algorithm = Optimizer::Algorithm::kBayesian,
    std::optional<int> max_trials = std::nullopt) {
  Optimizer::Options options{.goal = Optimizer::Goal::kMinimize,
                             .max_trials = max_trials,
                             .seed = seed,
                             .algorithm = algorithm};
  for (int axis = 0; axis < dimensions; ++axis) {
    options.parameters.push_back({AxisName(axis), Double{0, 1}});
  }
  absl::StatusOr<Optimizer> optimizer = Optimizer::Create(options);
  Check(optimizer.status());
  return *std::move(optimizer);
}

// One ask and one tell.
template <typename Function>
void RunTrial(Optimizer& optimizer, const Function& function) {
  const Optimizer::Trial trial = optimizer.Ask().value();
  std::vector<double> x(trial.params.size());
  for (size_t axis = 0; axis < x.size(); ++axis) {
    x[axis] = std::get<double>(trial.params.at(AxisName(axis)));
  }
  Check(optimizer.Tell(trial.id, function(x)));
}

}  // namespace kriger::benchmarks

#endif  // KRIGER_BENCHMARKS_UNIT_CUBE_H_
