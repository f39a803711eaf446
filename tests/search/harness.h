// Plays the tuner's part towards a Searcher.

#ifndef KRIGER_TESTS_SEARCH_HARNESS_H_
#define KRIGER_TESTS_SEARCH_HARNESS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "search/searcher.h"
#include "study/search_space.h"

namespace kriger::search {

using Algorithm = v1::HyperparameterSpec::Algorithm;
using Outcome = Observation::Outcome;
// A point's score, higher being better; NaN fails the trial.
using Function = std::function<double(const Point&)>;
// Fills in what is measured of a trial that has its point, and has succeeded.
using Measure = std::function<void(Observation&)>;

inline constexpr Algorithm kBayesian =
    v1::HyperparameterSpec::ALGORITHM_UNSPECIFIED;

// One parameter in protobuf's text format.
std::string Param(const std::string& name, const std::string& fields);

std::string Integer(const std::string& name, int low, int high,
                    const std::string& more = "");

// Other parts of a spec, in the same format. Objectives are all maximized.
std::string Objectives(int count);
std::string Limit(const std::string& metric, const std::string& bounds);
std::string Constraint(const std::string& expression);

// Rounding differs between CPU paths and so do the runs, so tests of how well a
// search does judge several seeds, with wide margins.
inline constexpr int kSeeds = 9;
double MedianOverSeeds(const std::function<double(int seed)>& measure);
// Of the best score that the Bayesian searcher finds.
double MedianBest(const std::string& params, int trials,
                  const Function& function);

// This many DOUBLE parameters from 0 to 1.
std::string UnitCube(int dimensions);

// Text that is equal only for equal points, NaN included.
std::string Spell(const Point& point);
std::vector<std::string> Spell(const std::vector<Point>& points);

double Distance(const Point& one, const Point& other);
double LeastDistance(const std::vector<Point>& points);

// Expects every point that it is given to be valid, allowed and new.
class Harness {
 public:
  explicit Harness(const std::string& params, int64_t seed = 1,
                   Algorithm algorithm = kBayesian);

  Searcher& searcher() { return *searcher_; }
  const SearchSpace& space() const { return space_; }
  const std::map<int64_t, Observation>& trials() const { return trials_; }
  std::vector<Point> Points() const;
  double BestScore() const;

  void set_budget(int64_t trials) { budget_ = trials; }
  void set_remaining_seconds(double seconds) { remaining_seconds_ = seconds; }
  // Restarts the searcher with these.
  void SetPast(std::vector<PastStudy> past);
  PastStudy AsPast() const;

  // What the searcher would suggest; no trial is made.
  std::vector<Point> Peek(int count);
  // Makes pending trials, and returns their ids.
  std::vector<int64_t> Ask(int count);
  void End(int64_t id, Outcome outcome, double score = 0);
  void Evaluate(int64_t id, const Function& function);
  void Evaluate(int64_t id, const Measure& measure);
  int64_t Add(const Point& point, Outcome outcome, double score = 0);
  void Forget(int64_t id);

  // Asks and tells in turn, as the last trials of the budget. Returns how many
  // trials there was room for.
  int Run(int trials, const Function& function);
  int Run(int trials, const Measure& measure);

  // Changes the spec as `kriger update` does, and keeps the trials.
  void Edit(const std::string& params);

  // Makes the searcher anew, and gives it the trials in a shuffled order.
  void Restart(const std::string& saved_state);

 private:
  v1::HyperparameterSpec spec_;
  SearchSpace space_;
  std::unique_ptr<Searcher> searcher_;
  std::map<int64_t, Observation> trials_;
  std::map<std::string, int> uses_;
  int64_t next_id_ = 1;
  int64_t ended_ = 0;
  int64_t budget_ = 100000;
  std::optional<double> remaining_seconds_;
  std::vector<PastStudy> past_;
};

}  // namespace kriger::search

#endif  // KRIGER_TESTS_SEARCH_HARNESS_H_
