#include "executor/gpu_list.h"

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "os/clock.h"
#include "os/spawn.h"

namespace kriger::executor {
namespace {

constexpr absl::Duration kListingLimit = absl::Seconds(20);
constexpr absl::Duration kRetryInterval = absl::Minutes(5);

}  // namespace

// Lines are "GPU 0: NVIDIA A100 (UUID: GPU-...)", each followed by those of its
// MIG slices, if it has any: "  MIG 1g.5gb Device 0: (UUID: MIG-...)".
std::vector<GpuList::Device> GpuList::ParseListing(absl::string_view text) {
  std::vector<Device> devices;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    line = absl::StripAsciiWhitespace(line);
    const std::pair<absl::string_view, absl::string_view> halves =
        absl::StrSplit(line, "(UUID: ");
    const std::string uuid(absl::StripSuffix(halves.second, ")"));
    if (absl::ConsumePrefix(&line, "GPU ") && !line.empty() &&
        absl::ascii_isdigit(line[0])) {
      devices.push_back({std::string(line.substr(0, line.find(':'))), uuid});
    } else if (absl::StartsWith(uuid, "MIG-") && !devices.empty()) {
      // A sliced GPU can only be used through its slices.
      if (!absl::StartsWith(devices.back().uuid, "MIG-")) devices.pop_back();
      devices.push_back({uuid, uuid});
    }
  }
  return devices;
}

std::vector<GpuList::Device> GpuList::Installed(
    const os::Environment& environment) {
  const auto program = os::FindProgram("nvidia-smi", environment, "/");
  if (!program) return {};
  const std::lock_guard lock(mutex_);
  Listing& listing = listings_[*program];
  if (os::Uptime() >= listing.expiry) {
    const absl::StatusOr<std::string> output =
        os::RunForOutput({{*program, "-L"}, environment}, kListingLimit);
    listing.devices = ParseListing(output.value_or(""));
    listing.expiry = listing.devices.empty() ? os::Uptime() + kRetryInterval
                                             : absl::InfiniteDuration();
  }
  return listing.devices;
}

std::string GpuList::KeyOf(absl::string_view name,
                           const os::Environment& environment) {
  if (!absl::ascii_isdigit(name[0])) {
    // CUDA accepts any start of a UUID.
    for (const Device& device : Installed(environment)) {
      if (absl::StartsWith(device.uuid, name)) return device.name;
    }
  }
  return std::string(name);
}

std::vector<Gpu> GpuList::VisibleTo(const os::Environment& environment) {
  std::vector<Gpu> gpus;
  const auto variable = environment.find(kVisibleDevices);
  if (variable == environment.end()) {
    for (const Device& device : Installed(environment)) {
      gpus.push_back({device.name, device.name});
    }
    return gpus;
  }
  std::set<std::string> keys;
  for (absl::string_view name : absl::StrSplit(variable->second, ',')) {
    name = absl::StripAsciiWhitespace(name);
    // CUDA stops at the first entry that names no device, such as -1.
    if (name.empty() ||
        !(absl::ascii_isdigit(name[0]) || absl::StartsWith(name, "GPU-") ||
          absl::StartsWith(name, "MIG-"))) {
      break;
    }
    const std::string key = KeyOf(name, environment);
    if (keys.insert(key).second) gpus.push_back({std::string(name), key});
  }
  return gpus;
}

}  // namespace kriger::executor
