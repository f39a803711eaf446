#include "executor/worker/room.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/numbers.h"

namespace kriger::executor {
namespace {

// Lets ten shares of 0.1 make a whole, whatever the rounding.
constexpr double kTolerance = 1e-6;

}  // namespace

Needs Needs::Of(const internal::Launch& launch) {
  const v1::Resources& resources = launch.resources();
  Needs needs{.pool = launch.placement().executor().pool(),
              .gpus = resources.gpus()};
  const bool is_nominal =
      !resources.machine_type().empty() ||
      std::ranges::any_of(launch.replicas(), [](const auto& replica) {
        return !replica.resources().machine_type().empty();
      });
  if (!is_nominal) {
    needs.cores = resources.cpus();
    needs.memory_bytes = resources.memory_bytes();
  }
  return needs;
}

std::string Needs::Text() const {
  std::vector<std::string> parts;
  if (gpus > 0) {
    parts.push_back(gpus > 1 ? FormatNumber(gpus) + " GPUs" : "a GPU");
  }
  if (cores > 0) parts.push_back(FormatNumber(cores) + " cores");
  if (memory_bytes > 0) {
    parts.push_back(absl::StrFormat(
        "%.1f GiB of memory", static_cast<double>(memory_bytes) / (1 << 30)));
  }
  return absl::StrJoin(parts, " and ");
}

Room::Room(const internal::Worker& worker)
    : slots_(worker.slots()),
      cores_(worker.cores()),
      memory_bytes_(worker.memory_bytes()),
      gpus_(worker.gpus(), 1.0) {}

bool Room::HasGpus(double gpus) const {
  if (gpus <= 0) return true;
  const double count = std::ceil(gpus);
  return count <= static_cast<double>(gpus_.size()) &&
         gpus_[static_cast<size_t>(count) - 1] + kTolerance >=
             std::min(gpus, 1.0);
}

bool Room::Fits(const Needs& needs) const {
  return slots_ > 0 && needs.cores <= cores_ + kTolerance &&
         needs.memory_bytes <= memory_bytes_ && HasGpus(needs.gpus);
}

void Room::Take(const Needs& needs) {
  --slots_;
  cores_ = std::max(0.0, cores_ - needs.cores);
  memory_bytes_ = std::max<int64_t>(0, memory_bytes_ - needs.memory_bytes);
  for (size_t i = 0; i < gpus_.size() && static_cast<double>(i) < needs.gpus;
       ++i) {
    gpus_[i] -= std::min(needs.gpus, 1.0);
  }
  std::ranges::sort(gpus_, std::greater());
}

Needs Room::Lacks(const Needs& needs) const {
  return {.cores = needs.cores > cores_ + kTolerance ? needs.cores : 0,
          .memory_bytes =
              needs.memory_bytes > memory_bytes_ ? needs.memory_bytes : 0,
          .gpus = HasGpus(needs.gpus) ? 0 : needs.gpus};
}

}  // namespace kriger::executor
