// The relay's near end. The relay joins an attempt's folder in the server to
// the one at a site that shares no files with it; courier.h is the far end.

#ifndef KRIGER_SUPERVISOR_RELAY_DEPOT_H_
#define KRIGER_SUPERVISOR_RELAY_DEPOT_H_

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "kriger/internal/attempt.pb.h"
#include "supervisor/attempt_folder.h"

namespace kriger::internal {
class RelayReply;
class RelayRequest;
}  // namespace kriger::internal

namespace kriger::supervisor {

// Serves all replicas of one attempt. It has no thread, keeps no file open, and
// finds its state again in the folder. Thread-safe.
class Depot {
 public:
  // Calls `on_nudge` for as long as it lives. That must be quick, and must not
  // call the depot.
  class Listener {
   public:
    Listener(Depot& depot, std::function<void()> on_nudge);
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener();

   private:
    friend class Depot;

    Depot& depot_;
    const std::function<void()> on_nudge_;
  };

  // `launch` has its placement, and must outlive the depot. It touches no file
  // yet. `on_journal` is called whenever the folder's journal has grown.
  Depot(const internal::Launch& launch, AttemptFolder folder,
        std::function<void()> on_journal);
  ~Depot();

  // The only error is INVALID_ARGUMENT, for a request that no courier makes.
  absl::StatusOr<internal::RelayReply> Answer(
      const internal::RelayRequest& request);

  // The folder has a new stop order or note. It is quick.
  void Nudge();

  // Waits for what is being stored, removes unfinished files and batches
  // from the trial's folder, and dismisses every courier from then on. Call it
  // before the attempt ends, also if no courier has come, but not when the
  // server stops.
  void Close();

 private:
  class State;

  const std::unique_ptr<State> state_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_DEPOT_H_
