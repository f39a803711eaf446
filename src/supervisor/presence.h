// How supervisors that share only a folder tell whether another still lives. It
// may be in another container or on another host, so no process id will do, and
// a lock may be missing or hold on one host alone.

#ifndef KRIGER_SUPERVISOR_PRESENCE_H_
#define KRIGER_SUPERVISOR_PRESENCE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "os/files.h"
#include "os/pulse.h"

namespace kriger::supervisor {

// A file that is locked, and keeps changing, for as long as this lives.
class Presence {
 public:
  // ALREADY_EXISTS if the file does. `label` is for whoever finds it dead.
  static absl::StatusOr<std::unique_ptr<Presence>> Start(
      const std::string& path, const std::string& label = "");

  ~Presence();

 private:
  Presence(os::Descriptor file, bool syncs)
      : file_(std::move(file)), syncs_(syncs) {}

  void Overwrite(const std::string& first_line) const;

  const os::Descriptor file_;
  const bool syncs_;
  int64_t beats_ = 0;
  // It goes on while a copy or a sync holds up the supervisor.
  std::optional<os::Pulse> pulse_;
};

class PresenceWatch {
 public:
  enum class State { kAbsent, kBeating, kEnded, kDead };

  explicit PresenceWatch(std::string path,
                         absl::Duration silence = os::kLongestSilence)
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
