// How rclone reaches a remote location.

#ifndef KRIGER_JOB_RCLONE_H_
#define KRIGER_JOB_RCLONE_H_

#include <string>

#include "absl/status/statusor.h"
#include "kriger/internal/attempt.pb.h"
#include "os/environment.h"

namespace kriger::job {

struct Remote {
  // REMOTE:PATH
  std::string path;
  // For rclone's environment. They hold secrets.
  os::Environment variables;
};

// A URI goes to the user's remote that is named like its scheme. Without one,
// the credentials in `environment` are used, or none at all: a cloud's metadata
// address is never asked.
absl::StatusOr<Remote> FindRemote(const std::string& location,
                                  const os::Environment& environment);

// The files that rclone reads when it runs with these variables added to
// `environment`, by the variable that can name each.
os::Environment CredentialFiles(const os::Environment& environment,
                                const os::Environment& variables);

// Whether `location` is one file on a web server.
bool IsWebFile(const std::string& location);

// Copies what a remote location holds into `folder`: the file `file_name`, or
// if that is empty, a whole folder.
absl::StatusOr<internal::Step> DownloadStep(const std::string& location,
                                            const std::string& file_name,
                                            const std::string& folder,
                                            const os::Environment& environment);

absl::StatusOr<internal::Step> UploadStep(const std::string& folder,
                                          const std::string& location,
                                          const os::Environment& environment);

}  // namespace kriger::job

#endif  // KRIGER_JOB_RCLONE_H_
