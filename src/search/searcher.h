// The seam between a study and the algorithm that chooses its points.

#ifndef KRIGER_SEARCH_SEARCHER_H_
#define KRIGER_SEARCH_SEARCHER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kriger/v1/config.pb.h"
#include "study/search_space.h"

namespace kriger::search {

// What a searcher knows of one trial.
struct Observation {
  enum class Outcome {
    // Queued or running.
    kPending,
    // Ended with `score`.
    kScored,
    // Stopped early as hopeless: `score` is a forecast of the final one.
    kStoppedEarly,
    // Crashed, diverged or timed out, through its parameters.
    kFailed,
    // Tried, but teaches nothing: cancelled, or lost to the machine.
    kUninformative,
  };

  int64_t trial_id = 0;
  // It may lie outside the space, as SearchSpace::EncodeLoosely allows.
  Point point;
  Outcome outcome = Outcome::kPending;
  // Finite, and higher is better.
  double score = 0;
  // Rises with each trial that ends; 0 while pending.
  int64_t end_order = 0;
  // For a forecast: the score that it had one chance in six of passing, which
  // is one deviation up on any scale. Unset if nothing is known but the last
  // score seen, which `score` then holds.
  std::optional<double> optimistic_score = std::nullopt;
  // The scores of the objectives after the first, and the values of the metrics
  // of `metric_constraints`, in the spec's order. NaN where unknown. For a
  // trial that was stopped early, they are the last that were seen.
  std::vector<double> other_scores = {};
  std::vector<double> limited_values = {};
  // What it took, once it has ended, if that is known.
  std::optional<double> seconds = std::nullopt;
};

// The ended trials of an earlier study, placed in this study's space. Their
// scores are higher when better, but on a scale of their own.
using PastStudy = std::vector<Observation>;

struct SuggestRequest {
  int count = 1;
  // The id that the first new trial will get. It seeds the call.
  int64_t next_trial_id = 1;
  // How many more trials the study may make, these included.
  int64_t remaining_trials = 1;
  // What is left of the study's maxDuration, if it has one.
  std::optional<double> remaining_seconds = std::nullopt;
};

// Not thread-safe, and does no I/O.
//
// Suggestions depend only on the seed, the request, the present observations
// and the saved state. So a searcher that is made anew from SaveState() and
// given the same observations, in any order, suggests exactly the same points.
class Searcher {
 public:
  virtual ~Searcher() = default;

  // Adds a trial, or replaces what was known of it.
  virtual void Observe(const Observation& observation) = 0;
  // Removes a trial, as if it had never been; an unknown id is ignored.
  virtual void Forget(int64_t trial_id) = 0;

  // Valid points that the space allows, and that differ from each other and
  // from every observed one. Fewer than were asked for means that the space is
  // used up. The points count as pending only once they are observed.
  virtual std::vector<Point> Suggest(const SuggestRequest& request) = 0;

  // Fitted values to store with the trials of the latest Suggest.
  virtual std::string SaveState() const = 0;
};

// The searcher for `spec`, which is normalized and has a seed. An empty or
// unreadable `saved_state` starts afresh. FAILED_PRECONDITION says why the
// model's library cannot be loaded.
absl::StatusOr<std::unique_ptr<Searcher>> MakeSearcher(
    const v1::HyperparameterSpec& spec, const std::string& saved_state,
    const std::vector<PastStudy>& past = {});

// The instruction set that the model runs on, such as "avx2" or "plain", or
// "unavailable" if its library cannot be loaded.
std::string CpuPathName();

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_SEARCHER_H_
