#ifndef KRIGER_EXECUTOR_KUBERNETES_CHECKS_H_
#define KRIGER_EXECUTOR_KUBERNETES_CHECKS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "executor/engine_tools.h"
#include "kriger/internal/attempt.pb.h"

namespace kriger::executor::kubernetes {

// Engine::Check: asks the API server for the user's rights, and whether it
// would take the launch's Jobs and their pods. It creates nothing.
absl::StatusOr<std::vector<std::string>> CheckLaunch(
    const ProgramRunner& runner, const internal::Launch& launch);

}  // namespace kriger::executor::kubernetes

#endif  // KRIGER_EXECUTOR_KUBERNETES_CHECKS_H_
