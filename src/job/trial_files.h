// Where a trial's code and inputs are, and where its outputs go.

#ifndef KRIGER_JOB_TRIAL_FILES_H_
#define KRIGER_JOB_TRIAL_FILES_H_

#include <string>

#include "absl/status/status.h"
#include "job/launch_draft.h"

namespace kriger::job {

// Sets the launch's working folder, which with a snapshot is in a copy of that
// at `folder`.
void AddWorkspace(const std::string& folder, LaunchDraft& draft);

// These two need the working folder.
absl::Status AddInputs(LaunchDraft& draft);
// `upload_uri` stands for the trial's folder, and may be empty.
absl::Status AddOutputs(const std::string& upload_uri, LaunchDraft& draft);

}  // namespace kriger::job

#endif  // KRIGER_JOB_TRIAL_FILES_H_
