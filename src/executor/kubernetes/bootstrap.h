// How the supervisor gets into a pod whose image has nothing of ours.

#ifndef KRIGER_EXECUTOR_KUBERNETES_BOOTSTRAP_H_
#define KRIGER_EXECUTOR_KUBERNETES_BOOTSTRAP_H_

#include <cstdint>
#include <string>
#include <vector>

namespace kriger::executor::kubernetes {

// The init container's exit code for what no retry would mend. Its last output
// says what.
inline constexpr int kCannotBootstrap = 78;

// For the init container: makes these folders, open to any user, and ends once
// a ReceiveCommand has succeeded.
std::vector<std::string> AwaitCommand(const std::vector<std::string>& folders);

// To be run beside it, with the supervisor as its input. It may be repeated.
std::vector<std::string> ReceiveCommand(int64_t size);

}  // namespace kriger::executor::kubernetes

#endif  // KRIGER_EXECUTOR_KUBERNETES_BOOTSTRAP_H_
