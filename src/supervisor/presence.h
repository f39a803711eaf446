// How supervisors that share only a folder tell whether another still lives. It
// may be in another container or on another host, so no process id will do, and
// a lock may be missing or hold on one host alone.

#ifndef KRIGER_SUPERVISOR_PRESENCE_H_
#define KRIGER_SUPERVISOR_PRESENCE_H_

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "os/files.h"

namespace kriger::supervisor {

inline constexpr absl::Duration kPresenceInterval = absl::Seconds(5);
inline constexpr absl::Duration kPresenceSilence = absl::Minutes(1);

// A file that is locked, and keeps changing, for as long as this lives.
class Presence {
 public:
  // ALREADY_EXISTS if the file does. `label` is for whoever finds it dead.
  static absl::StatusOr<std::unique_ptr<Presence>> Start(
      const std::string& path, const std::string& label = "",
      absl::Duration interval = kPresenceInterval);

  ~Presence();

 private:
  Presence(os::Descriptor file, bool syncs)
      : file_(std::move(file)), syncs_(syncs) {}

  void Beat(absl::Duration interval);
  void Overwrite(const std::string& first_line) const;

  const os::Descriptor file_;
  const bool syncs_;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool is_ending_ = false;
  // Its own thread, since a copy or a sync may hold up the supervisor for long.
  std::thread thread_;
};

class PresenceWatch {
 public:
  enum class State { kAbsent, kBeating, kEnded, kDead };

  explicit PresenceWatch(std::string path,
                         absl::Duration silence = kPresenceSilence)
      : path_(std::move(path)), silence_(silence) {}

  // A death on this host shows at once, and one elsewhere after the silence.
  // Call it at least every second: longer gaps do not count in full.
  State Look();

  const std::string& path() const { return path_; }
  // As of the last look.
  const std::string& label() const { return label_; }

 private:
  std::string path_;
  absl::Duration silence_;
  std::string label_;
  std::string last_beat_;
  absl::Duration looked_at_ = absl::InfiniteDuration();
  absl::Duration silent_for_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_PRESENCE_H_
