#include "supervisor/attempt.h"

#include <cerrno>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "os/spawn.h"

namespace kriger::supervisor {

using internal::Exit;

os::Environment Attempt::EnvironmentWith(
    const google::protobuf::RepeatedPtrField<std::string>& entries) const {
  os::Environment environment = os::ParseEnvironment(entries);
  environment.merge(os::ParseEnvironment(launch.environment()));
  environment[kMarkerVariable] = launch.attempt_id();
  return environment;
}

void SetActivity(const std::string& activity, Attempt& attempt) {
  if (std::exchange(attempt.activity, activity) == activity) return;
  internal::JournalEntry entry;
  entry.set_activity(ToUtf8(activity));
  attempt.journal.Add(std::move(entry));
  attempt.journal.Flush().IgnoreError();  // It is tried again later.
}

Activity::Activity(std::string text, Attempt& attempt)
    : text_(std::move(text)), start_(os::Uptime()), log_(attempt.log) {
  log_.Event(text_);
  SetActivity(text_, attempt);
}

Activity::~Activity() {
  log_.Event(
      absl::StrCat(text_, " took ", RoughDuration(os::Uptime() - start_)));
}

std::string DescribeStatus(const Exit& exit) {
  if (!exit.has_signal()) {
    return absl::StrCat("exited with code ", exit.exit_code());
  }
  const char* name = sigabbrev_np(exit.signal());
  return name != nullptr ? absl::StrCat("was killed by SIG", name)
                         : absl::StrCat("was killed by signal ", exit.signal());
}

bool Succeeded(const Exit& exit) {
  return exit.cause() == Exit::ENDED && exit.has_exit_code() &&
         exit.exit_code() == 0;
}

bool SpeaksOfFullDisk(absl::string_view text) {
  // Go programs write these words in lower case.
  const std::string lower = absl::AsciiStrToLower(text);
  const auto mentions = [&lower](int error) {
    return absl::StrContains(lower,
                             absl::AsciiStrToLower(std::strerror(error)));
  };
  return mentions(ENOSPC) || mentions(EDQUOT);
}

Exit NotStarted(const absl::Status& error) {
  Exit exit;
  exit.set_detail(ToUtf8(error.message()));
  if (SpeaksOfFullDisk(exit.detail())) {
    exit.set_cause(Exit::DISK_FULL);
  } else if (absl::IsResourceExhausted(error) || absl::IsDataLoss(error) ||
             absl::IsUnavailable(error)) {
    // Out of memory, processes or descriptors: not the command's fault.
    exit.set_cause(Exit::LOST);
  } else {
    exit.set_cause(Exit::NOT_STARTED);
  }
  return exit;
}

}  // namespace kriger::supervisor
