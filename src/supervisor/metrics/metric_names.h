#ifndef KRIGER_SUPERVISOR_METRICS_METRIC_NAMES_H_
#define KRIGER_SUPERVISOR_METRICS_METRIC_NAMES_H_

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>

#include "absl/strings/ascii.h"
#include "kriger/internal/attempt.pb.h"

namespace kriger::supervisor {

// Bounds the distinct metrics of a channel, but admits all that were asked for.
class MetricNames {
 public:
  static constexpr size_t kMaxOthers = 100;
  static constexpr size_t kMaxNameBytes = 128;

  explicit MetricNames(const internal::Launch& launch)
      : wanted_(launch.wanted_metrics().begin(),
                launch.wanted_metrics().end()) {
    for (const auto& [name, pattern] : launch.metric_patterns()) {
      wanted_.insert(name);
    }
  }

  const std::set<std::string>& wanted() const { return wanted_; }

  bool Admit(const std::string& name) {
    if (wanted_.contains(name) || others_.contains(name)) return true;
    return others_.size() < kMaxOthers && !name.empty() &&
           name.size() <= kMaxNameBytes &&
           std::ranges::none_of(name, absl::ascii_iscntrl) &&
           others_.insert(name).second;
  }

 private:
  std::set<std::string> wanted_;
  std::set<std::string> others_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_METRICS_METRIC_NAMES_H_
