// The engines' command lines for a container.

#ifndef KRIGER_EXECUTOR_CONTAINER_OPTIONS_H_
#define KRIGER_EXECUTOR_CONTAINER_OPTIONS_H_

#include <limits>
#include <string>

#include "executor/container/container.h"

namespace kriger::executor {

// Its value is the attempt's id.
inline constexpr char kAttemptLabel[] = "kriger.attempt";

// What an engine is like where it runs.
struct Abilities {
  bool is_podman = false;
  // Its containers' root is the user.
  bool is_rootless = false;
  bool limits_cpus = false;
  bool limits_memory = false;
  bool limits_processes = false;
  // Docker refuses a limit above these.
  double cores = std::numeric_limits<double>::infinity();
};

inline void Append(const Words& more, Words& words) {
  words.insert(words.end(), more.begin(), more.end());
}

// Whether the user's `options` have one that starts in one of these ways.
bool HasOption(const Words& options, const Words& starts);

Words LimitOptions(const Container& container, const Abilities& abilities);

// For Podman and Docker.
std::string OciImageName(const std::string& image);

// What follows `podman run` or `docker run`, up to the end of the command.
Words OciArguments(const Container& container, const Abilities& abilities);

// What follows `apptainer exec`, for the file or folder `image`.
Words ApptainerArguments(const Container& container, const std::string& image,
                         const std::string& working_dir);

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_CONTAINER_OPTIONS_H_
