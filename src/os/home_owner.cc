#include "os/home_owner.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/environment.h"
#include "os/file_system.h"
#include "os/files.h"
#include "os/pulse.h"

namespace kriger::os {
namespace {

std::string ThisScope() {
  struct stat pid_namespace = {};
  stat("/proc/self/ns/pid", &pid_namespace);
  return absl::StrCat(BootId(), "-", pid_namespace.st_ino);
}

std::string ThisHost() { return absl::StrReplaceAll(HostName(), {{"/", "-"}}); }

std::string FileOf(const Home& home, const HomeOwner& owner) {
  return home.owner_folder() + "/" + owner.Name();
}

}  // namespace

HomeOwner HomeOwner::ThisProcess(const Home& home) {
  const std::optional<ProcessInfo> self = FindProcess(getpid());
  return {.process = self ? self->id : ProcessId{.pid = getpid()},
          .scope = ThisScope(),
          .has_pulse = !IsOnLocalDisk(home.path()),
          .host = ThisHost()};
}

std::optional<HomeOwner> HomeOwner::FromName(const std::string& name) {
  const std::vector<std::string> parts =
      absl::StrSplit(name, absl::MaxSplits('_', 4));
  HomeOwner owner;
  if (parts.size() != 5 || !absl::SimpleAtoi(parts[0], &owner.process.pid) ||
      !absl::SimpleAtoi(parts[1], &owner.process.start_time)) {
    return std::nullopt;
  }
  owner.scope = parts[2];
  owner.has_pulse = parts[3] == "pulse";
  owner.host = parts[4];
  return owner;
}

std::string HomeOwner::Name() const {
  return absl::StrCat(process.pid, "_", process.start_time, "_", scope,
                      has_pulse ? "_pulse_" : "_disk_", host);
}

bool HomeOwner::IsNear() const {
  return scope == ThisScope() && host == ThisHost();
}

absl::StatusOr<std::string> ReadOwnerName(const Home& home) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(home.owner_folder(), error),
       end;
       !error && entry != end; entry.increment(error)) {
    std::string name = entry->path().filename();
    if (name == kNoOwner || HomeOwner::FromName(name)) return name;
  }
  if (!error || error == std::errc::no_such_file_or_directory) return "";
  errno = error.value();
  return ErrnoError("read", home.owner_folder());
}

// The name comes first, since the file passes from one owner to the next.
absl::Status WriteOwnerAddress(const Home& home, const HomeOwner& owner,
                               const std::string& address) {
  const std::string path = FileOf(home, owner);
  ASSIGN_OR_RETURN(const Descriptor file, Open(path, O_WRONLY | O_TRUNC));
  return WriteAll(file.get(), absl::StrCat(owner.Name(), "\n", address, "\n"),
                  path);
}

std::string ReadOwnerAddress(const Home& home, const HomeOwner& owner) {
  const std::vector<std::string> lines =
      absl::StrSplit(ReadFile(FileOf(home, owner), 0, 4096).value_or(""), '\n');
  return lines.size() == 3 && lines[0] == owner.Name() ? lines[1] : "";
}

bool MayBeRunning(const Home& home, const HomeOwner& owner) {
  // On a disk of this machine's, the lock has the last word. On one that the
  // owner's machine exports, nothing shows whether the owner has died.
  if (!owner.has_pulse) return !IsOnLocalDisk(home.path());
  PulseWatch watch;
  while (true) {
    const PulseWatch::Verdict verdict = watch.Look(FileOf(home, owner));
    if (verdict != PulseWatch::Verdict::kDoubtful) {
      return verdict == PulseWatch::Verdict::kBeating;
    }
    absl::SleepFor(kBeatInterval / 8);
  }
}

std::optional<HomeOwner> FindDistantOwner(const Home& home) {
  std::optional<HomeOwner> owner =
      HomeOwner::FromName(ReadOwnerName(home).value_or(""));
  if (owner && !owner->IsNear() && MayBeRunning(home, *owner)) return owner;
  return std::nullopt;
}

absl::Status DistantOwnerError(const Home& home, const HomeOwner& owner) {
  const std::string& host = owner.host;
  return absl::UnavailableError(ToUtf8(absl::StrCat(
      "the server for ", home.path(), " is process ", owner.process.pid, " on ",
      host, ", and a home has only one.\nWork there (ssh ", host,
      "), or free the home with `kriger shutdown` there, which leaves trials "
      "running.\n",
      owner.has_pulse
          ? "If it has crashed, try again in a minute, and this machine takes "
            "over."
          : "If you know that it is gone, remove " + home.owner_folder())));
}

}  // namespace kriger::os
