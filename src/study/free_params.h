#ifndef KRIGER_STUDY_FREE_PARAMS_H_
#define KRIGER_STUDY_FREE_PARAMS_H_

#include "absl/status/status.h"
#include "study/values.h"

namespace kriger {

// A study with no search space takes any parameters that a command line and
// JSON can carry. This refuses the rest.
absl::Status CheckFreeParams(const ParamMap& params);

}  // namespace kriger

#endif  // KRIGER_STUDY_FREE_PARAMS_H_
