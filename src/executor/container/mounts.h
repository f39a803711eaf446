// What a container sees of this machine's files.

#ifndef KRIGER_EXECUTOR_CONTAINER_MOUNTS_H_
#define KRIGER_EXECUTOR_CONTAINER_MOUNTS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "executor/engine.h"

namespace kriger::executor {

// An empty folder in every container, which goes with the attempt.
inline constexpr char kContainerHome[] = "/kriger.home";

struct Mount {
  std::string source;
  std::string target;
  bool is_writable = true;

  // The value of --mount, which all the engines read alike.
  std::string Option() const;
};

// Refuses an entry of `executor.mounts` whose source is missing.
absl::Status CheckMounts(const v1::ExecutorSpec& spec);

// A folder comes before those in it. What is missing of Kriger's own is made,
// or else a daemon would make it as root.
absl::StatusOr<std::vector<Mount>> PrepareMounts(const Job& job, int replica,
                                                 const std::string& supervisor);

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_CONTAINER_MOUNTS_H_
