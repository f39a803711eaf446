// What the text of a path or a URI says, without a look at any file.

#ifndef KRIGER_STUDY_LOCATIONS_H_
#define KRIGER_STUDY_LOCATIONS_H_

#include <string>

#include "absl/strings/string_view.h"

namespace kriger {

// SCHEME://..., other than file://.
bool IsUri(absl::string_view location);

// A URI, rclone's REMOTE:PATH, or git's USER@HOST:PATH.
bool IsRemote(absl::string_view location);

// Whether `image` is the path of a file or a folder, not a name in a registry.
bool IsImageFile(absl::string_view image);

// `path` without "." parts, needless ".." parts or a trailing slash. The
// folder that it starts from is ".".
std::string NormalPath(const std::string& path);

// Whether `path` is relative, and leads nowhere above the folder that it starts
// from.
bool StaysInside(const std::string& path);

}  // namespace kriger

#endif  // KRIGER_STUDY_LOCATIONS_H_
