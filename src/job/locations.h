// A location is an absolute path, a URI, or rclone's REMOTE:PATH.

#ifndef KRIGER_JOB_LOCATIONS_H_
#define KRIGER_JOB_LOCATIONS_H_

#include <string>

#include "absl/strings/string_view.h"
#include "google/protobuf/map.h"

namespace kriger::job {

// URI prefixes, and the locations that they stand for.
using UriMap = google::protobuf::Map<std::string, std::string>;

inline bool IsLocal(absl::string_view location) {
  return !location.empty() && location.front() == '/';
}

// The "s3" of "s3://bucket"; empty if `location` is no URI.
std::string SchemeOf(absl::string_view location);

// `location` with its longest mapped prefix replaced. A prefix ends where a
// part of the path does: gs://data does not match gs://data-2.
std::string Locate(const std::string& location, const UriMap& uris);

// `text` with every mapped URI in it replaced. /gcs/BUCKET, where Vertex AI
// mounts a bucket, counts as gs://BUCKET.
std::string RewriteUris(absl::string_view text, const UriMap& uris);

// The last part of a location, without a URL's query.
std::string LastPart(absl::string_view location);

std::string JoinLocation(absl::string_view location, absl::string_view name);

}  // namespace kriger::job

#endif  // KRIGER_JOB_LOCATIONS_H_
