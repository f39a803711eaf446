// What each platform gives a training script. Each function adds its platform's
// variables, folders and driver to a launch whose inputs are in place.

#ifndef KRIGER_JOB_CONVENTIONS_CONVENTIONS_H_
#define KRIGER_JOB_CONVENTIONS_CONVENTIONS_H_

#include <string>

#include "absl/strings/string_view.h"
#include "job/launch_draft.h"

namespace kriger::job {

// google.cc
void FollowAiPlatform(LaunchDraft& draft);
void FollowVertex(LaunchDraft& draft);

// pai.cc
void FollowPai(LaunchDraft& draft);
// Whether the text has a path in PAI's /ml.
bool NamesMlFolders(absl::string_view text);

// oci.cc
void FollowOci(LaunchDraft& draft);

// ubiops.cc
void FollowUbiOps(LaunchDraft& draft);

}  // namespace kriger::job

#endif  // KRIGER_JOB_CONVENTIONS_CONVENTIONS_H_
