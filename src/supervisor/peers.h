#ifndef KRIGER_SUPERVISOR_PEERS_H_
#define KRIGER_SUPERVISOR_PEERS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "kriger/internal/attempt.pb.h"
#include "supervisor/attempt.h"
#include "supervisor/ports.h"
#include "supervisor/presence.h"
#include "supervisor/replica_note.h"

namespace kriger::supervisor {

// A supervisor's dealings with those of the trial's other replicas, through
// their notes. The chief hears of all faults and decides; once their commands
// run, the others listen to the chief alone.
//
// Where files are shared, each also has a Presence, which shows a sudden death.
// Relayed notes stop whenever the server is away, so there silence proves
// nothing, and a death is for the engine to find.
class Peers {
 public:
  explicit Peers(Attempt& attempt);

  absl::Status Open();

  // Publishes this replica's address, and waits until `ports` has everyone's.
  // Nothing then; otherwise how this replica ends.
  std::optional<internal::Exit> Meet(Ports& ports);

  // Reads what is new. Call it after each wait.
  void Tick();

  // Why the others make this replica end now, if they do. That is no fault.
  std::optional<internal::Exit> Summons();

  // This replica's command has ended, or is about to be ended for `cause`.
  void SayCommandEnded();
  void SayInterrupted(const internal::Exit& cause);

  // Given how this replica has ended, tells the others. The chief also waits a
  // bounded time for them, and gets how the trial has ended.
  internal::Exit Conclude(const internal::Exit& own);

  // The last call. After an error the others may not know of this one's end.
  absl::Status Leave();

 private:
  using Phase = ReplicaNote::Phase;

  struct Peer {
    int replica;
    std::string name;
    ReplicaNote note;
    PresenceWatch presence;
    // Of its log, as far as the chief has gathered it.
    int64_t log_offset = 0;
  };

  void Advance(Phase phase);
  absl::Status Publish();
  void Read(Peer& peer) const;
  bool GatherLog(Peer& peer);
  std::optional<std::string> WhyTheChiefEndsUs();
  std::vector<std::string> NamesOfAbsent() const;
  void AwaitEnds();
  internal::Exit Blame(const internal::Exit& own) const;

  Attempt& attempt_;
  // All but this one, in order.
  std::vector<Peer> peers_;
  ReplicaNote own_;
  std::string published_;
  std::unique_ptr<Presence> presence_;
  bool has_met_ = false;
  bool is_summoned_ = false;
  bool is_folder_gone_ = false;
  absl::Duration chief_ended_at_ = kNever;
  absl::Duration next_read_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_PEERS_H_
