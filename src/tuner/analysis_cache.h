#ifndef KRIGER_TUNER_ANALYSIS_CACHE_H_
#define KRIGER_TUNER_ANALYSIS_CACHE_H_

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "insight/analysis.h"
#include "tuner/live_study.h"

namespace kriger::tuner {

// The latest analyses of studies' metrics, each kept until a trial ends. They
// have models of their own, so they neither wait for a search nor change it.
//
// Thread-safe. Its locks come before a study's, which it holds only to copy.
class AnalysisCache {
 public:
  enum class Freshness {
    // Every trial that had ended when the call began.
    kExact,
    // For a caller that asks after every trial. While the study is active, a
    // fifth of its results may be missing, so fits become ever rarer.
    kRough,
  };

  // An analysis that nobody else uses meanwhile. Callers that wait for the same
  // one share its work.
  struct Lease {
    std::shared_ptr<insight::Analysis> analysis;
    std::unique_lock<std::mutex> lock;
  };

  // The study's lock must not be held. For kRough, `best_id` is a trial that
  // the model of the noise must have seen, if there is such a model.
  absl::StatusOr<Lease> Get(LiveStudy& study, const std::string& metric,
                            Freshness freshness, int64_t best_id = 0);

 private:
  struct Entry;

  std::shared_ptr<Entry> Find(const std::string& uid, const std::string& metric,
                              Freshness freshness);

  std::mutex mutex_;
  // The most recently used first.
  std::list<std::shared_ptr<Entry>> entries_;
};

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_ANALYSIS_CACHE_H_
