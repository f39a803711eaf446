// What happens to a trial's files once its command has ended. A failure here
// goes into Exit.output_error, and does not change the trial's result.

#ifndef KRIGER_SUPERVISOR_OUTPUTS_H_
#define KRIGER_SUPERVISOR_OUTPUTS_H_

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "kriger/internal/attempt.pb.h"
#include "supervisor/attempt.h"

namespace kriger::supervisor {

// Puts the contents of the launch's `output_dir` in the trial's folder. A file
// there that has changed `since` the command started is not overwritten.
absl::Status CollectOutputs(bool succeeded, absl::Time since, Attempt& attempt);

absl::Status Upload(Attempt& attempt);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_OUTPUTS_H_
