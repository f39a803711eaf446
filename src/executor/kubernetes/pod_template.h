// The user's executor.podTemplate.

#ifndef KRIGER_EXECUTOR_KUBERNETES_POD_TEMPLATE_H_
#define KRIGER_EXECUTOR_KUBERNETES_POD_TEMPLATE_H_

#include <string>

#include "absl/status/statusor.h"
#include "executor/kubernetes/json.h"

namespace kriger::executor::kubernetes {

// For one whose outline has been validated. Refuses what would keep Kriger from
// running the trial; the rest is for the API server to judge. A container
// without a name is the trial's.
absl::StatusOr<Json> ReadPodTemplate(const std::string& text);

// Mappings are merged, and null removes a key. Containers, variables and
// volumes are merged by name, and mounts by path; other lists are replaced.
void MergeOver(Json& base, const Json& overlay);

}  // namespace kriger::executor::kubernetes

#endif  // KRIGER_EXECUTOR_KUBERNETES_POD_TEMPLATE_H_
