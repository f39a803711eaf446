#include "os/pulse.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <utility>

#include "absl/time/clock.h"
#include "os/clock.h"
#include "os/files.h"

namespace kriger::os {

absl::Status Touch(const std::string& path) {
  if (utimensat(AT_FDCWD, path.c_str(), nullptr, 0) == 0) {
    return absl::OkStatus();
  }
  if (errno == ESTALE) errno = ENOENT;
  return ErrnoError("touch", path);
}

Pulse::Pulse(std::function<void()> beat) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  thread_ = std::jthread([beat = std::move(beat)](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    while (!never.wait_for(lock, stop, absl::ToChronoSeconds(kBeatInterval),
                           [&stop] { return stop.stop_requested(); })) {
      beat();
    }
  });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

PulseWatch::Verdict PulseWatch::Look(const std::string& path) {
  // NFS answers stat from its cache, but asks the server when a file is opened.
  const absl::StatusOr<Descriptor> file = Open(path, O_RDONLY);
  if (absl::IsNotFound(file.status())) return Verdict::kStopped;
  struct stat info = {};
  if (file.ok()) fstat(file->get(), &info);
  const absl::Time touched = absl::TimeFromTimespec(info.st_mtim);
  const bool has_moved = touched_ && *touched_ != touched;
  if (touched_ != touched) seen_since_ = Uptime();
  touched_ = touched;
  if (has_moved || absl::AbsDuration(absl::Now() - touched) < kLongestSilence) {
    return Verdict::kBeating;
  }
  return Uptime() - seen_since_ < 3 * kBeatInterval ? Verdict::kDoubtful
                                                    : Verdict::kStopped;
}

}  // namespace kriger::os
