// The relay's far end, which works beside a supervisor. fetch.h comes before
// it.

#ifndef KRIGER_SUPERVISOR_RELAY_COURIER_H_
#define KRIGER_SUPERVISOR_RELAY_COURIER_H_

#include "absl/status/statusor.h"
#include "kriger/internal/attempt.pb.h"
#include "supervisor/attempt_folder.h"
#include "supervisor/relay/link.h"

namespace kriger::supervisor {

// Relays between the link and the folder, which has its launch, until the near
// end has everything, and gives the attempt's Exit. It may be repeated after
// any failure. A supervisor that dies has its trial killed and its attempt
// LOST; one that is stopped without the server's order has it PREEMPTED.
absl::StatusOr<internal::Exit> Carry(Link& link, const AttemptFolder& folder);

// Ends an attempt that this site has no supervisor for, and logs its `detail`.
absl::Status GiveUp(Link& link, const internal::Exit& exit);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_COURIER_H_
