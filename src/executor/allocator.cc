#include "executor/allocator.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/numbers.h"
#include "base/status_macros.h"
#include "base/text.h"

namespace kriger::executor {
namespace {

// Lets ten shares of 0.1 fill one GPU, whatever the rounding.
constexpr double kShareTolerance = 1e-6;

constexpr std::array kThreadVariables = {
    "OMP_NUM_THREADS",   "MKL_NUM_THREADS",        "OPENBLAS_NUM_THREADS",
    "BLIS_NUM_THREADS",  "NUMEXPR_NUM_THREADS",    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "LOKY_MAX_CPU_COUNT",
};

double ShareOfEachGpu(const internal::Launch& launch) {
  return std::min(launch.resources().gpus(), 1.0);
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
  std::vector<std::string> warnings;
  const v1::Resources& resources = launch.resources();
  if (resources.gpus() > static_cast<double>(visible.size())) {
    warnings.push_back(absl::StrCat(
        "resources.gpus is ", FormatNumber(resources.gpus()), ", but ",
        visible.empty()
            ? "CUDA_VISIBLE_DEVICES or nvidia-smi shows no GPU: trials run "
              "without a reservation"
            : absl::StrCat("trials get only the ",
                           CountOf(std::ssize(visible), "GPU"),
                           " visible here")));
  }
  if (resources.memory_bytes() > machine_.memory_bytes) {
    warnings.push_back(absl::StrCat(
        "resources.memory is ", Gibibytes(resources.memory_bytes()),
        ", but this machine has ", Gibibytes(machine_.memory_bytes),
        ": trials run one at a time"));
  }
  if (resources.cpus() > machine_.cores) {
    warnings.push_back(absl::StrCat(
        "resources.cpus is ", FormatNumber(resources.cpus()),
        ", but this machine has ", CountOf(machine_.cores, "core")));
  }
  return warnings;
}

absl::StatusOr<internal::Launch> Allocator::Place(
    const internal::Launch& launch, std::vector<Gpu> visible) const {
  os::Environment environment = os::ParseEnvironment(launch.environment());
  RETURN_IF_ERROR(ChooseGpus(launch, std::move(visible), environment));
  RETURN_IF_ERROR(CheckMemory(launch));
  SetThreadCounts(launch, environment);
  internal::Launch placed = launch;
  const std::vector<std::string> entries = os::EnvironmentEntries(environment);
  placed.mutable_environment()->Assign(entries.begin(), entries.end());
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

void Allocator::SetThreadCounts(const internal::Launch& launch,
                                os::Environment& environment) const {
  double cores = launch.resources().cpus();
  if (cores <= 0) {
    if (launch.parallel_trials() <= 1) return;
    cores = static_cast<double>(machine_.cores) / launch.parallel_trials();
  }
  // Ours would override the user's: MKL, for one, prefers its own variable.
  for (const char* name : kThreadVariables) {
    if (environment.contains(name)) return;
  }
  for (const char* name : kThreadVariables) {
    environment[name] = FormatNumber(std::max(1.0, std::floor(cores)));
  }
}

}  // namespace kriger::executor
