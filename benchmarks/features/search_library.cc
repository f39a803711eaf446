// The product's searcher as plain functions, for kriger_search.py. A server
// suggests the same, which a test checks, but it keeps real time.

#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "google/protobuf/util/json_util.h"
#include "search/searcher.h"
#include "study/validation.h"

namespace kriger {
namespace {

using search::Observation;

struct Search {
  v1::HyperparameterSpec spec;
  std::vector<search::PastStudy> past;
  // Made at the first ask, when the past is complete.
  std::unique_ptr<search::Searcher> searcher;
  std::vector<Point> points;
  int64_t ended = 0;
};

Search& SearchOf(void* handle) { return *static_cast<Search*>(handle); }

// `metrics` holds the objectives, all minimized, and then the limited metrics.
Observation Ended(const v1::HyperparameterSpec& spec, Point point,
                  const double* metrics, double seconds) {
  Observation trial = {.point = std::move(point),
                       .outcome = Observation::Outcome::kScored,
                       .score = -*metrics++,
                       .seconds = seconds};
  for (int i = 1; i < spec.metrics_size(); ++i) {
    trial.other_scores.push_back(-*metrics++);
  }
  trial.limited_values.assign(metrics,
                              metrics + spec.metric_constraints_size());
  return trial;
}

}  // namespace

extern "C" {

// Null unless `json` is a valid HyperparameterSpec.
void* NewSearch(const char* json) {
  v1::StudyConfig config;
  v1::HyperparameterSpec& spec = *config.mutable_hyperparameters();
  if (!google::protobuf::util::JsonStringToMessage(json, &spec).ok() ||
      !Normalize(config).ok()) {
    return nullptr;
  }
  return new Search{.spec = spec};
}

void AddPastTrial(void* handle, int study, const double* point,
                  const double* metrics, double seconds) {
  Search& search = SearchOf(handle);
  if (study >= std::ssize(search.past)) search.past.resize(study + 1);
  search::PastStudy& past = search.past[study];
  past.push_back(Ended(search.spec, {point, point + search.spec.params_size()},
                       metrics, seconds));
  past.back().trial_id = past.back().end_order = std::ssize(past);
}

// Fills `point` with `count` in turn, if there are as many to try. NaN seconds
// mean no limit.
bool AskSearch(void* handle, int count, int remaining_trials,
               double remaining_seconds, double* point) {
  Search& search = SearchOf(handle);
  if (search.searcher == nullptr) {
    auto made = search::MakeSearcher(search.spec, "", search.past);
    if (!made.ok()) return false;
    search.searcher = *std::move(made);
  }
  search::SuggestRequest request = {
      .count = count,
      .next_trial_id = std::ssize(search.points) + 1,
      .remaining_trials = remaining_trials};
  if (!std::isnan(remaining_seconds)) {
    request.remaining_seconds = remaining_seconds;
  }
  const std::vector<Point> points = search.searcher->Suggest(request);
  for (const Point& suggested : points) {
    search.points.push_back(suggested);
    search.searcher->Observe({std::ssize(search.points), suggested});
    for (const double coordinate : suggested) *point++ = coordinate;
  }
  return std::ssize(points) == count;
}

// Trials are numbered from 0.
void TellSearch(void* handle, int trial, const double* metrics,
                double seconds) {
  Search& search = SearchOf(handle);
  Observation ended =
      Ended(search.spec, search.points.at(trial), metrics, seconds);
  ended.trial_id = trial + 1;
  ended.end_order = ++search.ended;
  search.searcher->Observe(ended);
}

void DeleteSearch(void* handle) { delete &SearchOf(handle); }

}  // extern "C"

}  // namespace kriger
