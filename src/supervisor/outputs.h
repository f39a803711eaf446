// What happens to a trial's files once its command has ended. A failure here
// goes into Exit.output_error, and does not change the trial's result.

#ifndef KRIGER_SUPERVISOR_OUTPUTS_H_
#define KRIGER_SUPERVISOR_OUTPUTS_H_

#include <map>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "supervisor/attempt.h"

namespace kriger::supervisor {

// Puts the contents of the launch's `output_dir` in the trial's folder. It
// overwrites nothing there but the copies that an earlier attempt collected.
class OutputCollector {
 public:
  // Make it before the command starts, while those copies are still alike.
  explicit OutputCollector(Attempt& attempt);

  absl::Status Collect(bool succeeded) const;

 private:
  void NoteCopies(const std::string& from, const std::string& to);

  Attempt& attempt_;
  const std::string trial_dir_;
  const absl::Time start_;
  // By path, with their times of change.
  std::map<std::string, absl::Time> copies_;
};

absl::Status Upload(Attempt& attempt);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_OUTPUTS_H_
