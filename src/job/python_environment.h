#ifndef KRIGER_JOB_PYTHON_ENVIRONMENT_H_
#define KRIGER_JOB_PYTHON_ENVIRONMENT_H_

#include "job/launch_draft.h"

namespace kriger::job {

// Has the plan's environment built, and makes it the one that the job and later
// preparations run in. `python` then names a program if `python3` does.
void AddPythonEnvironment(LaunchDraft& draft);

}  // namespace kriger::job

#endif  // KRIGER_JOB_PYTHON_ENVIRONMENT_H_
