#include "supervisor/attempt_pulse.h"

#include <unistd.h>

#include <csignal>

#include "base/text.h"
#include "os/environment.h"
#include "os/files.h"

namespace kriger::supervisor {
namespace {

std::string PulseFile(const AttemptFolder& folder) {
  return folder.path() + "/pulse";
}

}  // namespace

std::unique_ptr<os::Pulse> StartPulse(const AttemptFolder& folder) {
  const std::string path = PulseFile(folder);
  if (!os::ReplaceFile(path, os::HostName(), os::Durability::kSurvivesKill)
           .ok()) {
    return nullptr;
  }
  return std::make_unique<os::Pulse>([path] {
    if (absl::IsNotFound(os::Touch(path))) kill(getpid(), SIGTERM);
  });
}

std::optional<std::string> OtherHostOf(const AttemptFolder& folder) {
  const absl::StatusOr<std::string> host =
      os::ReadFile(PulseFile(folder), 0, 256);
  if (!host.ok() || *host == os::HostName()) return std::nullopt;
  return ToUtf8(*host);
}

bool HasPulse(const AttemptFolder& folder, os::PulseWatch& watch) {
  return watch.Look(PulseFile(folder)) != os::PulseWatch::Verdict::kStopped;
}

}  // namespace kriger::supervisor
