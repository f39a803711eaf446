// The `kriger` program of a trial that has no other.

#ifndef KRIGER_SUPERVISOR_REPORT_COMMAND_H_
#define KRIGER_SUPERVISOR_REPORT_COMMAND_H_

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace kriger::supervisor {

// Makes `folder`, with a link named kriger to this program.
absl::Status OfferKriger(const std::string& folder);

// Whether this program was started through such a link.
bool IsCalledAsKriger(const std::string& program);

// Runs `kriger WORDS...`, which can only report, and gives its exit code.
int RunAsKriger(const std::vector<std::string>& words);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_REPORT_COMMAND_H_
