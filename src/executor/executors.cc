#include "executor/executors.h"

#include <map>
#include <mutex>
#include <utility>

#include "base/status_macros.h"
#include "executor/container/container_engine.h"
#include "executor/engine_executor.h"
#include "executor/kubernetes/kubernetes_engine.h"
#include "executor/local_executor.h"
#include "executor/slurm/slurm_engine.h"

namespace kriger::executor {
namespace {

using internal::Launch;
using ByType = std::map<std::string, std::unique_ptr<Executor>>;

constexpr char kLocal[] = "local";

class Executors final : public Executor {
 public:
  explicit Executors(ByType by_type) : by_type_(std::move(by_type)) {
    for (const auto& [type, executor] : by_type_) {
      for (const std::string& id : executor->Attempts()) {
        owners_[id] = executor.get();
      }
    }
  }

  absl::StatusOr<std::vector<std::string>> Check(
      const Launch& launch) override {
    ASSIGN_OR_RETURN(Executor* const executor, Choose(launch));
    return executor->Check(launch);
  }

  absl::Status Reserve(const Launch& launch) override {
    ASSIGN_OR_RETURN(Executor* const executor, Choose(launch));
    RETURN_IF_ERROR(executor->Reserve(launch));
    SetOwner(launch, executor);
    return absl::OkStatus();
  }

  absl::Status Start(const Launch& launch) override {
    ASSIGN_OR_RETURN(Executor* const executor, Choose(launch));
    SetOwner(launch, executor);
    return executor->Start(launch);
  }

  absl::StatusOr<Progress> Poll(const std::string& id,
                                int64_t offset) override {
    return OwnerOf(id).Poll(id, offset);
  }

  absl::Status Stop(const std::string& id,
                    const internal::StopOrder& order) override {
    return OwnerOf(id).Stop(id, order);
  }

  void Answer(const std::string& id, const std::string& request_id,
              bool should_stop) override {
    OwnerOf(id).Answer(id, request_id, should_stop);
  }

  absl::Status Release(const std::string& id) override {
    RETURN_IF_ERROR(OwnerOf(id).Release(id));
    const std::lock_guard lock(mutex_);
    owners_.erase(id);
    return absl::OkStatus();
  }

  std::vector<std::string> Attempts() override {
    std::vector<std::string> all;
    for (const auto& [type, executor] : by_type_) {
      for (std::string& id : executor->Attempts()) all.push_back(std::move(id));
    }
    return all;
  }

 private:
  absl::StatusOr<Executor*> Choose(const Launch& launch) const {
    const std::string type =
        launch.has_placement() ? launch.placement().executor().type() : kLocal;
    const auto found = by_type_.find(type);
    if (found != by_type_.end()) return found->second.get();
    return absl::InvalidArgumentError("this server has no executor " + type);
  }

  void SetOwner(const Launch& launch, Executor* executor) {
    const std::lock_guard lock(mutex_);
    owners_[launch.attempt_id()] = executor;
  }

  // Any of them can say that it does not know an attempt.
  Executor& OwnerOf(const std::string& id) {
    const std::lock_guard lock(mutex_);
    const auto found = owners_.find(id);
    return found == owners_.end() ? *by_type_.at(kLocal) : *found->second;
  }

  const ByType by_type_;
  std::mutex mutex_;
  std::map<std::string, Executor*> owners_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Executor>> MakeExecutors(
    const ExecutorsOptions& options) {
  const os::Home& home = options.home;
  const auto machine = std::make_shared<MachineShare>();
  ByType by_type;
  ASSIGN_OR_RETURN(
      by_type[kLocal],
      MakeLocalExecutor({.attempts_dir = home.attempts(),
                         .supervisor_path = options.supervisor_path,
                         .notify = options.notify,
                         .machine = machine}));
  const auto add = [&](const std::string& type,
                       std::shared_ptr<Engine> engine) {
    by_type[type] = MakeEngineExecutor(
        std::move(engine), home.remote() + "/" + type, options.notify);
  };
  add("container",
      MakeContainerEngine(options.supervisor_path, home.cache(), machine));
  add("slurm", MakeSlurmEngine(options.supervisor_path, home.cache()));
  add("kubernetes", MakeKubernetesEngine(options.supervisor_path));
  if (options.workers != nullptr) add("worker", options.workers);
  return std::make_unique<Executors>(std::move(by_type));
}

}  // namespace kriger::executor
