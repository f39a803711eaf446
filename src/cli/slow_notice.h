#ifndef KRIGER_CLI_SLOW_NOTICE_H_
#define KRIGER_CLI_SLOW_NOTICE_H_

#include <string>
#include <thread>

#include "absl/synchronization/notification.h"
#include "kriger/v1/config.pb.h"

namespace kriger::cli {

// For the calls in which the server takes a snapshot and lists remote inputs.
inline constexpr char kCopyingNotice[] =
    "Copying the code and looking up the inputs, which can take minutes...";

// For a call that sets a study going.
inline constexpr char kInterruptNotice[] =
    "The study will be stopped once the server has answered. A second Ctrl-C "
    "leaves\nat once, and the study may then run.";

// Whether submitting `job` may take the server long.
inline bool NeedsCopying(const v1::JobSpec& job) {
  return job.has_source() || !job.function().empty() || !job.inputs().empty() ||
         !job.environment().packages().empty();
}

// While it lives, explains a call that keeps the user waiting.
class SlowNotice {
 public:
  // Prints `activity` after two seconds, and `on_interrupt` at a Ctrl-C that
  // has been caught. Either may be empty.
  explicit SlowNotice(std::string activity, std::string on_interrupt = "");
  ~SlowNotice() { is_over_.Notify(); }

 private:
  void Run();

  std::string activity_;
  std::string on_interrupt_;
  absl::Notification is_over_;
  std::jthread thread_;
};

}  // namespace kriger::cli

#endif  // KRIGER_CLI_SLOW_NOTICE_H_
