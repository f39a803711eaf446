// Fits a launch to the place where its executor will run it.

#ifndef KRIGER_JOB_SITE_H_
#define KRIGER_JOB_SITE_H_

#include <string>

#include "job/launch_draft.h"
#include "kriger/internal/attempt.pb.h"

namespace kriger::job {

// Comes first. It gives the draft the paths and the starting environment of the
// site, and notes what has to be sent or mounted there.
void EnterSite(LaunchDraft& draft);

// Comes last.
void FinishPlacement(LaunchDraft& draft);

// Where the trial finds an input that is on the server's machine.
std::string ShipInput(const internal::JobPlan::Input& input,
                      LaunchDraft& draft);

// Gives a step that runs rclone the submitter's rclone and credentials.
void EquipTransfer(internal::Step& step, LaunchDraft& draft);

// Whether `path` is in one of the executor's sharedPaths.
bool IsSharedPath(const v1::JobSpec& job, const std::string& path);

}  // namespace kriger::job

#endif  // KRIGER_JOB_SITE_H_
