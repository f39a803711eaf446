#ifndef KRIGER_EXECUTOR_GPU_LIST_H_
#define KRIGER_EXECUTOR_GPU_LIST_H_

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "os/environment.h"

namespace kriger::executor {

inline constexpr char kVisibleDevices[] = "CUDA_VISIBLE_DEVICES";

struct Gpu {
  // As it is written in CUDA_VISIBLE_DEVICES.
  std::string name;
  // The same whether the GPU is named by its index or its UUID.
  std::string key;
};

// Finds the GPUs that a process would see. Thread-safe.
class GpuList {
 public:
  // Those in its CUDA_VISIBLE_DEVICES, or else those that the nvidia-smi on its
  // PATH lists.
  std::vector<Gpu> VisibleTo(const os::Environment& environment);

 private:
  struct Device {
    std::string name;
    std::string uuid;
  };
  struct Listing {
    std::vector<Device> devices;
    absl::Duration expiry;
  };

  static std::vector<Device> ParseListing(absl::string_view text);
  std::vector<Device> Installed(const os::Environment& environment);
  std::string KeyOf(absl::string_view name, const os::Environment& environment);

  std::mutex mutex_;
  // By the path of nvidia-smi, which can take seconds to run.
  std::map<std::string, Listing> listings_;
};

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_GPU_LIST_H_
