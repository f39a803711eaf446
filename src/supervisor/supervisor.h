#ifndef KRIGER_SUPERVISOR_SUPERVISOR_H_
#define KRIGER_SUPERVISOR_SUPERVISOR_H_

#include "supervisor/attempt_folder.h"

namespace kriger::supervisor {

// Blocks the signals that Supervise listens to. Call it before claiming the
// attempt: from then on others may send them.
void BlockSignals();

// Runs the attempt that this process has claimed, until its Exit is in the
// journal. It takes over the process's signals and children.
void Supervise(const AttemptFolder& folder);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_SUPERVISOR_H_
