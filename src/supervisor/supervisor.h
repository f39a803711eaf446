#ifndef KRIGER_SUPERVISOR_SUPERVISOR_H_
#define KRIGER_SUPERVISOR_SUPERVISOR_H_

#include "supervisor/attempt_folder.h"

namespace kriger::supervisor {

// Runs the attempt that this process has claimed, until its Exit is in the
// journal. It takes over the process's children, and the signals that
// Inbox::BlockSignals has blocked.
void Supervise(const AttemptFolder& folder);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_SUPERVISOR_H_
