#include "executor/allocator.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/numbers.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "executor/shares.h"

namespace kriger::executor {
namespace {

// Lets ten shares of 0.1 fill one GPU, whatever the rounding.
constexpr double kShareTolerance = 1e-6;

double ShareOfEachGpu(const internal::Launch& launch) {
  return std::min(launch.resources().gpus(), 1.0);
}

// Empty unless the launch's cores and memory are only nominal.
std::string MachineTypeOf(const internal::Launch& launch) {
  std::string type = launch.resources().machine_type();
  for (const internal::Replica& replica : launch.replicas()) {
    if (type.empty()) type = replica.resources().machine_type();
  }
  return type;
}

std::string Gibibytes(int64_t bytes) {
  return absl::StrFormat("%.1f GiB", static_cast<double>(bytes) / (1 << 30));
}

}  // namespace

bool Allocator::NeedsGpuList(const internal::Launch& launch) {
  return launch.resources().has_gpus() ? launch.resources().gpus() > 0
                                       : launch.parallel_trials() > 1;
}

std::vector<std::string> Allocator::Warnings(
    const internal::Launch& launch, const std::vector<Gpu>& visible) const {
  const v1::Resources& resources = launch.resources();
  std::vector<std::string> asked;
  std::vector<std::string> found;
  std::string outcome = "trials run with what there is";
  if (resources.cpus() > machine_.cores) {
    asked.push_back(FormatNumber(resources.cpus()) + " cores");
    found.push_back(CountOf(machine_.cores, "core"));
  }
  if (resources.memory_bytes() > machine_.memory_bytes) {
    asked.push_back(Gibibytes(resources.memory_bytes()) + " of memory");
    found.push_back(Gibibytes(machine_.memory_bytes));
    if (MachineTypeOf(launch).empty()) outcome += ", one at a time";
  }
  if (resources.gpus() > static_cast<double>(visible.size())) {
    asked.push_back(FormatNumber(resources.gpus()) +
                    (resources.gpus() > 1 ? " GPUs" : " GPU"));
    found.push_back(
        (visible.empty() ? "no GPU" : CountOf(std::ssize(visible), "GPU")) +
        " (going by CUDA_VISIBLE_DEVICES or nvidia-smi)");
  }
  if (asked.empty()) return {};
  const std::string type = MachineTypeOf(launch);
  return {absl::StrCat(
      "a trial", launch.replicas_size() > 1 ? " with all its replicas" : "",
      " asks for ", absl::StrJoin(asked, " and "),
      type.empty() ? "" : " (" + type + ")", ", but this machine has ",
      absl::StrJoin(found, " and "), ": ", outcome)};
}

absl::StatusOr<internal::Launch> Allocator::Place(
    const internal::Launch& launch, std::vector<Gpu> visible) const {
  os::Environment environment = os::ParseEnvironment(launch.environment());
  RETURN_IF_ERROR(ChooseGpus(launch, std::move(visible), environment));
  RETURN_IF_ERROR(CheckMemory(launch));
  internal::Launch placed = launch;
  const std::vector<std::string> entries = os::EnvironmentEntries(environment);
  placed.mutable_environment()->Assign(entries.begin(), entries.end());
  ShareGpus(placed);
  ShareCores(CoresOf(launch), placed);
  return placed;
}

void Allocator::Hold(const internal::Launch& placed,
                     const std::vector<Gpu>& visible) {
  Holding holding{.gpu_share = ShareOfEachGpu(placed),
                  .memory_bytes = MemoryOf(placed)};
  for (const Gpu& gpu : visible) holding.gpu_keys.push_back(gpu.key);
  holdings_[placed.attempt_id()] = std::move(holding);
}

bool Allocator::Holds(const std::string& attempt_id) const {
  return holdings_.contains(attempt_id);
}

void Allocator::Free(const std::string& attempt_id) {
  holdings_.erase(attempt_id);
}

Allocator::Load Allocator::LoadOf(const Gpu& gpu) const {
  Load load;
  for (const auto& [id, holding] : holdings_) {
    if (std::ranges::count(holding.gpu_keys, gpu.key) == 0) continue;
    load.reserved += holding.gpu_share;
    load.total += holding.gpu_share > 0 ? holding.gpu_share : 1;
  }
  return load;
}

int64_t Allocator::MemoryOf(const internal::Launch& launch) const {
  if (!MachineTypeOf(launch).empty()) return 0;
  return std::min(launch.resources().memory_bytes(), machine_.memory_bytes);
}

absl::Status Allocator::CheckMemory(const internal::Launch& launch) const {
  int64_t free = machine_.memory_bytes;
  for (const auto& [id, holding] : holdings_) free -= holding.memory_bytes;
  if (MemoryOf(launch) <= std::max<int64_t>(free, 0)) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("waiting for ", Gibibytes(MemoryOf(launch)), " of memory"));
}

absl::Status Allocator::ChooseGpus(const internal::Launch& launch,
                                   std::vector<Gpu> visible,
                                   os::Environment& environment) const {
  if (!NeedsGpuList(launch)) {
    if (launch.resources().has_gpus()) environment[kVisibleDevices] = "";
    return absl::OkStatus();
  }
  if (visible.empty()) return absl::OkStatus();
  const auto count =
      static_cast<int64_t>(std::clamp(std::ceil(launch.resources().gpus()), 1.0,
                                      static_cast<double>(visible.size())));
  const double share = ShareOfEachGpu(launch);
  std::erase_if(visible, [&](const Gpu& gpu) {
    return share > 0 && LoadOf(gpu).reserved + share > 1 + kShareTolerance;
  });
  if (std::ssize(visible) < count) {
    return absl::ResourceExhaustedError(
        "waiting for " + (share < 1 ? FormatNumber(share) + " of a GPU"
                                    : CountOf(count, "free GPU")));
  }
  std::ranges::stable_sort(visible, {},
                           [&](const Gpu& gpu) { return LoadOf(gpu).total; });
  visible.resize(count);
  environment[kVisibleDevices] = absl::StrJoin(
      visible, ",", [](std::string* out, const Gpu& gpu) { *out += gpu.name; });
  return absl::OkStatus();
}

double Allocator::CoresOf(const internal::Launch& launch) const {
  const auto all = static_cast<double>(machine_.cores);
  const double fair = all / std::max(1, launch.parallel_trials());
  const double asked = launch.resources().cpus();
  if (asked <= 0) return fair;
  return std::min(asked, MachineTypeOf(launch).empty() ? all : fair);
}

}  // namespace kriger::executor
