#include "executor/machine_share.h"

#include <utility>

#include "base/status_macros.h"

namespace kriger::executor {

using internal::Launch;

std::vector<std::string> MachineShare::Warnings(const Launch& launch) {
  const std::vector<Gpu> visible = GpusToShare(launch);
  const std::lock_guard lock(mutex_);
  return allocator_.Warnings(launch, visible);
}

absl::Status MachineShare::Reserve(const Launch& launch) {
  std::vector<Gpu> visible = GpusToShare(launch);
  const std::lock_guard lock(mutex_);
  if (allocator_.Holds(launch.attempt_id())) return absl::OkStatus();
  RETURN_IF_ERROR(PlaceLocked(launch, std::move(visible)).status());
  reserved_.insert(launch.attempt_id());
  return absl::OkStatus();
}

absl::StatusOr<Launch> MachineShare::Place(const Launch& launch) {
  std::vector<Gpu> visible = GpusToShare(launch);
  const std::lock_guard lock(mutex_);
  reserved_.erase(launch.attempt_id());
  allocator_.Free(launch.attempt_id());
  return PlaceLocked(launch, std::move(visible));
}

void MachineShare::Hold(const Launch& placed) {
  const std::vector<Gpu> visible = GpusToShare(placed);
  const std::lock_guard lock(mutex_);
  allocator_.Hold(placed, visible);
}

bool MachineShare::IsPlaced(const std::string& attempt_id) {
  const std::lock_guard lock(mutex_);
  return allocator_.Holds(attempt_id) && !reserved_.contains(attempt_id);
}

void MachineShare::Free(const std::string& attempt_id) {
  const std::lock_guard lock(mutex_);
  allocator_.Free(attempt_id);
  reserved_.erase(attempt_id);
}

std::vector<Gpu> MachineShare::GpusOf(const Launch& launch) {
  const os::Environment own = os::ParseEnvironment(launch.environment());
  if (!launch.has_placement()) return gpu_list_.VisibleTo(own);
  os::Environment host = os::ParseEnvironment(launch.placement().environment());
  if (const auto named = own.find(kVisibleDevices); named != own.end()) {
    host[kVisibleDevices] = named->second;
  }
  return gpu_list_.VisibleTo(host);
}

std::vector<Gpu> MachineShare::GpusToShare(const Launch& launch) {
  return Allocator::NeedsGpuList(launch) ? GpusOf(launch) : std::vector<Gpu>();
}

absl::StatusOr<Launch> MachineShare::PlaceLocked(const Launch& launch,
                                                 std::vector<Gpu> visible) {
  ASSIGN_OR_RETURN(Launch placed, allocator_.Place(launch, std::move(visible)));
  allocator_.Hold(placed, GpusToShare(placed));
  return placed;
}

}  // namespace kriger::executor
