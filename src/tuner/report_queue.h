#ifndef KRIGER_TUNER_REPORT_QUEUE_H_
#define KRIGER_TUNER_REPORT_QUEUE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kriger/v1/service.pb.h"

namespace kriger::tuner {

struct ReportCall {
  // Valid until `answer` is called.
  const v1::ReportMetricRequest* request = nullptr;
  // Set for a caller who has only an attempt's token.
  std::optional<std::string> attempt_token;
  // Called once, from any thread.
  std::function<void(absl::StatusOr<v1::ReportMetricResponse>)> answer;
};

// Lets the reports that reach a study together share its lock, a transaction
// and a thread, while none ever waits for company. Thread-safe.
class ReportQueue {
 public:
  using Handler = std::function<void(const std::vector<ReportCall>&)>;

  // If another thread is handling the study's calls, leaves this one to it and
  // returns. Otherwise handles it, and then those that come meanwhile.
  void Submit(int64_t study_key, ReportCall call, const Handler& handle);

 private:
  std::mutex mutex_;
  // Has a study's key exactly while a thread handles its calls.
  std::map<int64_t, std::vector<ReportCall>> waiting_;
};

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_REPORT_QUEUE_H_
