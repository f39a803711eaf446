#ifndef KRIGER_SUPERVISOR_ATTEMPT_H_
#define KRIGER_SUPERVISOR_ATTEMPT_H_

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "kriger/internal/attempt.pb.h"
#include "os/environment.h"
#include "supervisor/attempt_folder.h"
#include "supervisor/attempt_log.h"
#include "supervisor/inbox.h"
#include "supervisor/journal.h"

namespace kriger::supervisor {

// What all stages of an attempt work with.
struct Attempt {
  explicit Attempt(AttemptFolder attempt_folder)
      : folder(std::move(attempt_folder)) {}

  // The launch's environment with the attempt's marker and these NAME=VALUE
  // entries.
  os::Environment EnvironmentWith(
      const google::protobuf::RepeatedPtrField<std::string>& entries) const;

  const AttemptFolder folder;
  internal::Launch launch;
  Inbox inbox{folder};
  JournalWriter journal{folder.journal()};
  AttemptLog log;
  // The latest in the journal.
  std::string activity;
};

// Tells the journal what the supervisor does now, if that has changed.
void SetActivity(const std::string& activity, Attempt& attempt);

// Announces a piece of work, and at the end of its scope logs how long it took.
class Activity {
 public:
  Activity(std::string text, Attempt& attempt);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

 private:
  const std::string text_;
  const absl::Duration start_;
  AttemptLog& log_;
};

// "exited with code 3" or "was killed by SIGSEGV".
std::string DescribeStatus(const internal::Exit& exit);

bool Succeeded(const internal::Exit& exit);

bool SpeaksOfFullDisk(absl::string_view text);

// The Exit of an attempt that `error` keeps from starting.
internal::Exit NotStarted(const absl::Status& error);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_ATTEMPT_H_
