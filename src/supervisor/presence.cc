// The file has four lines: the beat, the lock's scope, the host and the label.

#include "supervisor/presence.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "os/clock.h"
#include "os/environment.h"
#include "os/file_system.h"
#include "os/process_table.h"

namespace kriger::supervisor {
namespace {

// As long as a beat, so that it needs no room on the disk.
constexpr char kEnded[] = "ended.....";
// A longer gap between two looks means that the watcher was held up, perhaps by
// the same file server.
constexpr absl::Duration kLongestGap = absl::Seconds(2);

std::string BeatText(int64_t beat) { return absl::StrFormat("%010d", beat); }

// Processes for which this is the same see each other's locks on the file.
std::string LockScope(const os::Descriptor& file) {
  struct stat info {};
  fstat(file.get(), &info);
  return absl::StrCat(os::BootId(), " ", info.st_dev);
}

bool IsSurelyUnlocked(const std::string& path, const std::string& scope,
                      const std::string& host) {
  const absl::StatusOr<os::Descriptor> file = os::Open(path, O_RDONLY);
  if (!file.ok() || scope.empty()) return false;
  // The second case is a restart of this machine.
  const bool would_see_lock =
      scope == LockScope(*file) ||
      (host == os::HostName() && os::IsOnLocalDisk(path));
  return would_see_lock && flock(file->get(), LOCK_SH | LOCK_NB) == 0;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Presence>> Presence::Start(
    const std::string& path, const std::string& label) {
  ASSIGN_OR_RETURN(os::Descriptor file,
                   os::Open(path, O_RDWR | O_CREAT | O_EXCL, 0666));
  const bool is_locked = flock(file.get(), LOCK_EX | LOCK_NB) == 0;
  const absl::Status written = os::WriteAll(
      file.get(),
      absl::StrCat(BeatText(0), "\n", is_locked ? LockScope(file) : "", "\n",
                   os::HostName(), "\n", label),
      path);
  if (!written.ok()) {
    unlink(path.c_str());
    return written;
  }
  std::unique_ptr<Presence> presence(
      new Presence(std::move(file), !os::IsOnLocalDisk(path)));
  presence->Overwrite(BeatText(0));
  presence->pulse_.emplace(
      [self = presence.get()] { self->Overwrite(BeatText(++self->beats_)); });
  return presence;
}

Presence::~Presence() {
  pulse_.reset();
  Overwrite(kEnded);
}

void Presence::Overwrite(const std::string& first_line) const {
  if (pwrite(file_.get(), first_line.data(), first_line.size(), 0) > 0 &&
      syncs_) {
    fdatasync(file_.get());
  }
}

PresenceWatch::State PresenceWatch::Look() {
  const absl::StatusOr<std::string> text = os::ReadFile(path_);
  if (absl::IsNotFound(text.status())) return State::kAbsent;
  const std::string contents = text.value_or("");
  std::vector<std::string> lines =
      absl::StrSplit(contents, absl::MaxSplits('\n', 3));
  lines.resize(4);
  label_ = lines[3];
  if (lines[0] == kEnded) return State::kEnded;
  if (IsSurelyUnlocked(path_, lines[1], lines[2])) {
    // It may have ended since it was read.
    return os::ReadFile(path_).value_or("").starts_with(kEnded) ? State::kEnded
                                                                : State::kDead;
  }
  const absl::Duration now = os::Uptime();
  silent_for_ += std::clamp(now - std::exchange(looked_at_, now),
                            absl::ZeroDuration(), kLongestGap);
  if (std::exchange(last_beat_, lines[0]) != lines[0]) {
    silent_for_ = absl::ZeroDuration();
  }
  return silent_for_ >= silence_ ? State::kDead : State::kBeating;
}

}  // namespace kriger::supervisor
