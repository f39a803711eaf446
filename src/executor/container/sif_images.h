#ifndef KRIGER_EXECUTOR_CONTAINER_SIF_IMAGES_H_
#define KRIGER_EXECUTOR_CONTAINER_SIF_IMAGES_H_

#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "executor/container/pulls.h"
#include "executor/engine_tools.h"

namespace kriger::executor {

// Apptainer's images. A file or a folder is taken as it is, and any other is
// converted once, into the home's cache. Thread-safe.
class SifImages {
 public:
  SifImages(const ProgramRunner& runner, std::string cache)
      : runner_(runner), cache_(std::move(cache)) {}

  // Where the image is, or will be after its pull.
  std::string PathOf(const std::string& image) const;

  // None if the image is there.
  absl::StatusOr<std::optional<Pull>> PullFor(const internal::Launch& launch,
                                              const std::string& image) const;

  // Where the supervisor starts. Apptainer itself ignores an image's WORKDIR.
  std::string WorkingDirOf(const internal::Launch& launch,
                           const std::string& image) const;

 private:
  const ProgramRunner& runner_;
  const std::string cache_;
};

// Whether `image` names a file or a folder.
bool IsImagePath(const std::string& image);

// The launch's container engine with these arguments, as its submitter has it.
os::Command EngineCommand(const internal::Launch& launch,
                          std::vector<std::string> arguments);

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_CONTAINER_SIF_IMAGES_H_
