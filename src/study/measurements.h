#ifndef KRIGER_STUDY_MEASUREMENTS_H_
#define KRIGER_STUDY_MEASUREMENTS_H_

#include <map>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "kriger/internal/attempt.pb.h"
#include "kriger/v1/study.pb.h"
#include "study/series.h"

namespace kriger {

// All that one trial has reported, over its attempts and channels. Adding the
// same reports in the same order gives the same curves, so the reports alone
// are stored.
class Measurements {
 public:
  // Whether a client may report this: names are printable, and not too long or,
  // with those already here, too many.
  absl::Status Check(const v1::Measurement& measurement) const;

  // A report whose request id has been seen is ignored. An attempt carries on
  // the curves of the one before from its own first step, whether it starts
  // from a checkpoint or afresh.
  void Add(const internal::Report& report, int attempt);

  // The metric from its one channel: the first that the latest attempt to
  // report it has used. Null if it was never reported.
  const Series* Find(const std::string& metric) const;

  // Sorted.
  std::vector<std::string> Names() const;
  std::vector<v1::Curve> Curves() const;

 private:
  struct Source {
    int attempt = 0;
    Series series;
  };
  using Sources = std::map<v1::MetricChannel, Source>;

  static const Sources::value_type& Chosen(const Sources& sources);

  std::map<std::string, Sources> metrics_;
  absl::flat_hash_set<size_t> request_hashes_;
};

}  // namespace kriger

#endif  // KRIGER_STUDY_MEASUREMENTS_H_
