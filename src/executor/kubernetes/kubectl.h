// Running kubectl for a job.

#ifndef KRIGER_EXECUTOR_KUBERNETES_KUBECTL_H_
#define KRIGER_EXECUTOR_KUBERNETES_KUBECTL_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "executor/engine_tools.h"
#include "kriger/internal/attempt.pb.h"
#include "os/spawn.h"

namespace kriger::executor::kubernetes {

// kubectl with the job's context and namespace, and the submitter's
// environment; or the server's, if that is in a pod and has none of the
// submitter's kubeconfig files.
class Kubectl {
 public:
  explicit Kubectl(const internal::Placement& placement);

  // The same for all that reach one namespace as one user.
  std::string Identity() const;

  Kubectl WithVariable(const std::string& name, const std::string& value) const;

  // Runs `command` in a container, on its standard streams.
  os::Command Exec(const std::string& pod, const std::string& container,
                   const std::vector<std::string>& command) const;

  absl::StatusOr<ProgramResult> Run(const ProgramRunner& runner,
                                    const std::vector<std::string>& words,
                                    const std::string& input = "") const;

  // What Run prints, or the Failure.
  absl::StatusOr<std::string> Ask(const ProgramRunner& runner,
                                  const std::vector<std::string>& words,
                                  const std::string& input = "") const;

 private:
  os::Command With(const std::vector<std::string>& words) const;

  os::Command base_;
};

// For a kubectl that has failed: FAILED_PRECONDITION if the request or the
// kubeconfig is at fault, and otherwise UNAVAILABLE.
absl::Status Failure(const ProgramResult& result);

}  // namespace kriger::executor::kubernetes

#endif  // KRIGER_EXECUTOR_KUBERNETES_KUBECTL_H_
