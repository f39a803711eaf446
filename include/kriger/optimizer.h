// Kriger's optimizer inside your own process: no server, no files.
//
//   auto optimizer = kriger::Optimizer::Create({
//       .goal = kriger::Optimizer::Goal::kMinimize,
//       .parameters = {{"lr", kriger::Double{1e-4, 0.1, kriger::Scale::kLog}},
//                      {"layers", kriger::Integer{1, 4}}},
//       .max_trials = 30}).value();
//   while (auto trial = optimizer.Ask()) {
//     optimizer.Tell(trial->id, Train(trial->params)).IgnoreError();
//   }
//   kriger::Params best = optimizer.Best()->params;

#ifndef KRIGER_OPTIMIZER_H_
#define KRIGER_OPTIMIZER_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kriger/value.h"

namespace kriger {

enum class Scale {
  kLinear,
  kLog,         // Finer near the minimum, which must be positive.
  kReverseLog,  // Finer near the maximum.
};

// The five types of parameter, as in a config file. Bounds are inclusive, and a
// step allows only min + k * step.
struct Double {
  double min = 0;
  double max = 1;
  Scale scale = Scale::kLinear;
  std::optional<double> step = std::nullopt;
};

struct Integer {
  int64_t min = 0;
  int64_t max = 1;
  Scale scale = Scale::kLinear;
  std::optional<int64_t> step = std::nullopt;
};

struct Discrete {
  std::vector<double> values;
  // Without one, the values count as evenly spaced.
  std::optional<Scale> scale = std::nullopt;
};

struct Categorical {
  std::vector<std::string> values;
};

struct Boolean {};

struct ParameterSpec {
  // Makes a parameter exist only for some values of another.
  struct Condition {
    std::string parent;
    std::vector<Value> values;
  };

  std::string name;
  std::variant<Double, Integer, Discrete, Categorical, Boolean> type;
  // The value to try first.
  std::optional<Value> default_value = std::nullopt;
  std::optional<Condition> when = std::nullopt;
};

// Thread-safe. The same seed and the same calls give the same trials, within
// one release and CPU path.
class Optimizer {
 public:
  enum class Goal { kMaximize, kMinimize };
  enum class Algorithm { kBayesian, kRandom, kGrid };

  using Seconds = std::chrono::duration<double>;

  struct Objective {
    std::string metric;
    Goal goal = Goal::kMaximize;
  };

  // Inclusive bounds on a metric.
  struct MetricConstraint {
    std::string metric;
    std::optional<double> min = std::nullopt;
    std::optional<double> max = std::nullopt;
  };

  struct Trial {
    enum class State { kRunning, kSucceeded, kFailed, kCancelled };

    // From 1.
    int64_t id = 0;
    State state = State::kRunning;
    Params params;
    // Set, and finite, if it succeeded. Of several objectives, the first.
    std::optional<double> objective;
    // All that it was told.
    Metrics metrics = {};
    std::optional<Seconds> duration = std::nullopt;
    // Whether it succeeded within the metric constraints.
    bool feasible = false;
  };

  struct Options {
    // Of the one metric, called "objective", unless `objectives` are given.
    Goal goal = Goal::kMaximize;
    std::vector<ParameterSpec> parameters = {};
    // Counts every trial, however it began or ended. No limit when unset.
    std::optional<int> max_trials = std::nullopt;
    // Drawn at random when unset.
    std::optional<int64_t> seed = std::nullopt;
    Algorithm algorithm = Algorithm::kBayesian;
    std::vector<Objective> objectives = {};
    std::vector<MetricConstraint> metric_constraints = {};
    // Conditions that every new trial meets, such as "hidden % heads == 0".
    std::vector<std::string> parameter_constraints = {};
    // The Trials() of earlier optimizers, which guide the search at first.
    // Their spaces and their metrics' scales may differ.
    std::vector<std::vector<Trial>> warm_start = {};
    // Whether to prefer quick trials at first, by the durations that are told.
    bool time_aware = false;
  };

  // Bad options are INVALID_ARGUMENT, with a line for each error.
  static absl::StatusOr<Optimizer> Create(const Options& options);

  Optimizer(Optimizer&&) noexcept;
  Optimizer& operator=(Optimizer&&) noexcept;
  ~Optimizer();

  // A new trial, or nothing once the budget or the space is used up. Trials
  // that still run are taken into account, and no point comes twice.
  std::optional<Trial> Ask();
  // Up to `count` of them.
  // If it is `time_aware`, it makes the most of the `remaining` time.
  std::vector<Trial> Ask(int count,
                         std::optional<Seconds> remaining = std::nullopt);

  // These end a running trial. An unknown id is NOT_FOUND, and a trial
  // that has ended FAILED_PRECONDITION.
  //
  // With its result; NaN and infinity fail it.
  absl::Status Tell(int64_t id, double objective,
                    std::optional<Seconds> duration = std::nullopt);
  // The same by name. Without a value for each objective and metric constraint
  // it is INVALID_ARGUMENT, and the trial goes on running.
  absl::Status Tell(int64_t id, const Metrics& metrics,
                    std::optional<Seconds> duration = std::nullopt);
  // Through the fault of its parameters, which steers the search away.
  absl::Status Fail(int64_t id);
  // For any other reason, which teaches nothing.
  absl::Status Cancel(int64_t id);

  // Records a result from elsewhere, and returns its trial's id. A point
  // outside the space is INVALID_ARGUMENT, and one beyond `max_trials`
  // FAILED_PRECONDITION.
  absl::StatusOr<int64_t> AddTrial(const Params& params, double objective);
  absl::StatusOr<int64_t> AddTrial(
      const Params& params, const Metrics& metrics,
      std::optional<Seconds> duration = std::nullopt);

  // By ascending id.
  std::vector<Trial> Trials() const;
  // The first feasible trial with the best objective, or with the best first
  // objective of the ParetoSet(); nothing until one is feasible.
  std::optional<Trial> Best() const;
  // The feasible trials that no other beats in every objective, best first by
  // the first. Of equals, it has the earliest.
  std::vector<Trial> ParetoSet() const;

  int64_t seed() const;
  // What is odd but allowed in the options, such as a bound that no step hits.
  const std::vector<std::string>& warnings() const;

 private:
  class Impl;
  explicit Optimizer(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace kriger

#endif  // KRIGER_OPTIMIZER_H_
