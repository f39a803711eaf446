#include "supervisor/attempt.h"

#include <cerrno>
#include <cstring>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/proto_time.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/spawn.h"
#include "supervisor/exits.h"
#include "supervisor/site_launch.h"

namespace kriger::supervisor {

namespace {

constexpr absl::Duration kDefaultGracePeriod = absl::Seconds(10);

}  // namespace

using internal::Exit;

Attempt::Attempt(AttemptFolder attempt_folder, Post own_post,
                 internal::Launch whole_launch)
    : folder(std::move(attempt_folder)),
      post(std::move(own_post)),
      launch(std::move(whole_launch)),
      journal(launch.spread() == internal::Launch::APART
                  ? folder.journal()
                  : absl::StrCat(own_folder(), "/", kJournalName)) {}

std::string Attempt::label() const {
  return is_chief() ? "" : launch.replicas(post.replica).name();
}

absl::Duration Attempt::grace_period() const {
  return launch.has_grace_period() ? ToDuration(launch.grace_period())
                                   : kDefaultGracePeriod;
}

os::Environment Attempt::EnvironmentWith(
    const google::protobuf::RepeatedPtrField<std::string>& entries) const {
  os::Environment environment = os::ParseEnvironment(entries);
  os::Environment common = os::ParseEnvironment(launch.environment());
  if (launch.extends_environment()) {
    environment = LayOver(
        LayOver(InheritedEnvironment(launch, own_folder() + "/home"), common),
        environment);
    std::string& path = environment["PATH"];
    absl::StrAppend(&path, path.empty() ? "" : ":", own_folder(), "/bin");
  } else {
    environment.merge(common);
  }
  environment[kMarkerVariable] = launch.attempt_id();
  return environment;
}

void Attempt::Wait(absl::Duration deadline, const std::vector<int>& fds) {
  journal.Flush().IgnoreError();  // It is tried again at each tick.
  const absl::Duration now = os::Uptime();
  journal.syncer().Tick(now);
  log.SyncIfDue(now);
  inbox.Wait(deadline, fds);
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
  // The work may go on for long without a wait.
  attempt.journal.syncer().CatchUp();
  log_.CatchUp();
}

Activity::~Activity() {
  log_.Event(
      absl::StrCat(text_, " took ", RoughDuration(os::Uptime() - start_)));
}

std::string DescribeStatus(const Exit& exit) {
  if (!exit.has_signal()) {
    return absl::StrCat("exited with code ", exit.exit_code());
  }
  const std::string name = os::SignalName(exit.signal());
  return !name.empty() ? absl::StrCat("was killed by ", name)
                       : absl::StrCat("was killed by signal ", exit.signal());
}

std::string ReplicaFailed(const std::string& name,
                          const std::string& last_words) {
  return absl::StrCat(name, " failed", last_words.empty() ? "" : ": ",
                      last_words);
}

bool Succeeded(const Exit& exit) {
  return exit.cause() == Exit::ENDED && exit.has_exit_code() &&
         exit.exit_code() == 0;
}

Exit NotStarted(const absl::Status& error) {
  Exit exit;
  exit.set_detail(ToUtf8(error.message()));
  if (os::SpeaksOfFullDisk(exit.detail())) {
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
