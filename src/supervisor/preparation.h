// Filling a folder once for all the attempts that need it. Beside it lie
//
//   FOLDER.turns/   the Turns of the attempts that would fill it
//   FOLDER.ready    it is complete; the mark's time is that of its last use
//   FOLDER.failed/  for each round that has failed, a file that says how

#ifndef KRIGER_SUPERVISOR_PREPARATION_H_
#define KRIGER_SUPERVISOR_PREPARATION_H_

#include <optional>

#include "kriger/internal/attempt.pb.h"
#include "supervisor/attempt.h"

namespace kriger::supervisor {

// Nothing once the folder is ready; otherwise how the attempt ends.
std::optional<internal::Exit> Prepare(const internal::Preparation& preparation,
                                      Attempt& attempt);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_PREPARATION_H_
