#ifndef KRIGER_SUPERVISOR_MEMBERS_H_
#define KRIGER_SUPERVISOR_MEMBERS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "supervisor/attempt.h"
#include "supervisor/crew.h"
#include "supervisor/ports.h"

namespace kriger::supervisor {

// The commands that make up the trial: one for each replica that this
// supervisor runs, or just one.
absl::StatusOr<std::vector<Member>> MembersOf(const Attempt& attempt,
                                              Ports& ports);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_MEMBERS_H_
