#ifndef KRIGER_TUNER_FOLLOWER_H_
#define KRIGER_TUNER_FOLLOWER_H_

#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "os/files.h"
#include "os/folder.h"
#include "tuner/live_study.h"

namespace kriger::tuner {

// Lets a stream sleep until its study changes, its client goes or a file grows.
// It polls only for what the kernel cannot tell it.
class Follower {
 public:
  Follower(LiveStudy& study, std::stop_token closed);

  // Asks to be woken by writes to the file from now on. Where that may fail,
  // as for a missing file or one on NFS, Sleep returns after a short while.
  void WatchFile(const std::string& path);

  // Releases the study's lock meanwhile. It may return with nothing new.
  void Sleep(std::unique_lock<std::mutex>& lock);

 private:
  LiveStudy& study_;
  const std::stop_token closed_;
  const os::Descriptor wake_;
  std::optional<os::FolderWatch> writes_;
  bool is_shared_ = false;
  // Of the next sleep, in milliseconds.
  int timeout_ = -1;
};

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_FOLLOWER_H_
