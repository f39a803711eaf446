#ifndef KRIGER_TUNER_STUDY_FILES_H_
#define KRIGER_TUNER_STUDY_FILES_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "job/plan_folder.h"
#include "os/environment.h"
#include "os/home.h"

namespace kriger::tuner {

// What a study with a job keeps in the home, outside the database.
class StudyFiles {
 public:
  StudyFiles(const os::Home& home, const std::string& study_uid)
      : folder_(home.studies() + "/" + study_uid) {}

  // The environment holds secrets, so this private file is its only place.
  absl::Status SaveEnvironment(const os::Environment& environment) const;
  absl::StatusOr<os::Environment> LoadEnvironment() const;

  // Logs are kept out of the trial's folder, which its script may clear.
  std::string LogPath(int64_t trial_id) const;

  job::PlanFolder Plan(const std::string& id) const {
    return job::PlanFolder(folder_ + "/plans/" + id);
  }

  absl::Status Remove() const;

 private:
  std::string folder_;
};

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_STUDY_FILES_H_
