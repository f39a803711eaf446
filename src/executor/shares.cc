#include "executor/shares.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/numbers.h"
#include "executor/gpu_list.h"

namespace kriger::executor {
namespace {

using Entries = google::protobuf::RepeatedPtrField<std::string>;

// So that three thirds make a whole, whatever the rounding.
constexpr double kTolerance = 1e-6;

constexpr std::array kThreadVariables = {
    "OMP_NUM_THREADS",   "MKL_NUM_THREADS",        "OPENBLAS_NUM_THREADS",
    "BLIS_NUM_THREADS",  "NUMEXPR_NUM_THREADS",    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "LOKY_MAX_CPU_COUNT",
};

bool SetsThreadCounts(const Entries& entries) {
  const os::Environment environment = os::ParseEnvironment(entries);
  return std::ranges::any_of(kThreadVariables, [&](const char* name) {
    return environment.contains(name);
  });
}

// Ours would override the user's: MKL, for one, prefers its own variable.
void AddThreadCounts(double cores, Entries& entries) {
  if (SetsThreadCounts(entries)) return;
  const std::string count =
      FormatNumber(std::max(1.0, std::floor(cores + kTolerance)));
  for (const char* name : kThreadVariables) {
    entries.Add(absl::StrCat(name, "=", count));
  }
}

// The next `wanted` GPUs after the `dealt` ones. No share straddles two GPUs.
std::string Deal(const std::vector<std::string>& gpus, double wanted,
                 double& dealt) {
  if (wanted <= 0 || gpus.empty()) return "";
  const double whole = std::ceil(dealt - kTolerance);
  if (dealt + wanted > whole + kTolerance) dealt = whole;
  const auto first = static_cast<size_t>(dealt + kTolerance);
  const double count =
      std::min(std::ceil(wanted), static_cast<double>(gpus.size()));
  dealt += std::min(wanted, count);
  std::vector<std::string> names;
  names.reserve(static_cast<size_t>(count));
  for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
    names.push_back(gpus[(first + i) % gpus.size()]);
  }
  return absl::StrJoin(names, ",");
}

}  // namespace

void ShareGpus(internal::Launch& launch) {
  if (launch.replicas_size() < 2) return;
  const os::Environment environment =
      os::ParseEnvironment(launch.environment());
  const auto visible = environment.find(kVisibleDevices);
  const bool is_reserved =
      launch.resources().gpus() > 0 && visible != environment.end();
  std::vector<std::string> gpus;
  if (is_reserved) gpus = absl::StrSplit(visible->second, ',');
  double dealt = 0;
  for (internal::Replica& replica : *launch.mutable_replicas()) {
    // Without a reservation, only a replica that wants none differs.
    const v1::Resources& own = replica.resources();
    if (!is_reserved && (!own.has_gpus() || own.gpus() > 0)) continue;
    // An entry of the user's comes first, and so counts instead.
    replica.add_environment(
        absl::StrCat(kVisibleDevices, "=", Deal(gpus, own.gpus(), dealt)));
  }
}

void ShareCores(double cores, internal::Launch& launch) {
  if (launch.replicas_size() < 2) {
    if (launch.resources().cpus() > 0 || launch.parallel_trials() > 1) {
      AddThreadCounts(cores, *launch.mutable_environment());
    }
    return;
  }
  if (SetsThreadCounts(launch.environment())) return;
  double asked = 0;
  for (const internal::Replica& replica : launch.replicas()) {
    asked += replica.resources().cpus();
  }
  for (internal::Replica& replica : *launch.mutable_replicas()) {
    const double own = replica.resources().cpus();
    AddThreadCounts(own > 0 ? own * std::min(1.0, cores / asked)
                            : cores / launch.replicas_size(),
                    *replica.mutable_environment());
  }
}

}  // namespace kriger::executor
