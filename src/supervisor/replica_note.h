#ifndef KRIGER_SUPERVISOR_REPLICA_NOTE_H_
#define KRIGER_SUPERVISOR_REPLICA_NOTE_H_

#include <optional>
#include <string>

#include "absl/time/time.h"
#include "kriger/internal/attempt.pb.h"

namespace kriger::supervisor {

// What a replica's supervisor tells the others. Each version says all that the
// earlier ones did, since a reader may miss any of them.
struct ReplicaNote {
  // They only advance.
  enum class Phase {
    kAbsent,
    // Its command can start, or runs.
    kReady,
    // The chief's command has ended by itself, or another replica's is ending.
    kWindingDown,
    // The chief wants all commands ended now.
    kStopping,
    // Its processes are gone, and its log and its files are complete.
    kEnded,
  };

  // "replica-N".
  static std::string NameOf(int replica);
  // Nothing if `text` is not whole.
  static std::optional<ReplicaNote> Parse(const std::string& text);
  std::string Serialize() const;

  Phase phase = Phase::kAbsent;
  // 0 and empty unless it has been ready.
  int port = 0;
  std::string host;
  // How it has failed of its own accord, and when by its host's clock.
  std::optional<internal::Exit> fault;
  absl::Time fault_time = absl::UnixEpoch();
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_REPLICA_NOTE_H_
