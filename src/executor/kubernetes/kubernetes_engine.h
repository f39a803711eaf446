#ifndef KRIGER_EXECUTOR_KUBERNETES_KUBERNETES_ENGINE_H_
#define KRIGER_EXECUTOR_KUBERNETES_KUBERNETES_ENGINE_H_

#include <memory>
#include <string>

#include "executor/engine.h"

namespace kriger::executor {

// Runs each attempt as a Job, through kubectl. Pods share no files with the
// server and never call it: it sends them the program at `supervisor_path`, and
// relays, over `kubectl exec`.
std::shared_ptr<Engine> MakeKubernetesEngine(std::string supervisor_path);

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_KUBERNETES_KUBERNETES_ENGINE_H_
