// Brings the files of a trial's folder from the server.

#ifndef KRIGER_CLIENT_ARTIFACTS_H_
#define KRIGER_CLIENT_ARTIFACTS_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/connection.h"
#include "kriger/v1/study.pb.h"

namespace kriger::client {

struct ArtifactList {
  // An artifact's path below `folder`, which is also its path in a download.
  std::string PathOf(const v1::Artifact& artifact) const;

  // The trial's resource name.
  std::string trial;
  // The part of the trial's folder that was listed; empty for all of it.
  std::string folder;
  std::vector<v1::Artifact> artifacts;
};

absl::StatusOr<ArtifactList> ListArtifacts(Connection& connection,
                                           const std::string& trial,
                                           bool model_only);

struct DownloadOptions {
  // Whether a file with other contents may be replaced.
  bool overwrite = false;
  // Asked several times a second. True ends the download with CANCELLED.
  std::function<bool()> should_stop = [] { return false; };
};

// Puts the listed files in `destination`, which is made if need be. A file gets
// its name only once it is whole, and no link below `destination` is followed.
// A file with other contents is ALREADY_EXISTS, and nothing is written then.
absl::Status Download(Connection& connection, const ArtifactList& list,
                      const std::string& destination,
                      const DownloadOptions& options = {});

}  // namespace kriger::client

#endif  // KRIGER_CLIENT_ARTIFACTS_H_
