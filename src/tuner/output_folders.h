// Where a study's trials put their files. No two studies share a place.

#ifndef KRIGER_TUNER_OUTPUT_FOLDERS_H_
#define KRIGER_TUNER_OUTPUT_FOLDERS_H_

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "job/planning/submitter.h"
#include "kriger/internal/records.pb.h"
#include "kriger/v1/config.pb.h"
#include "os/home.h"

namespace kriger::tuner {

// Chooses the place of a new study.
class OutputSite {
 public:
  // Whether a study that may yet write there has this location.
  using IsTaken = std::function<bool(const std::string& location)>;

  // Looks at job.outputUri, which takes a while if that is remote.
  static absl::StatusOr<OutputSite> Survey(const os::Home& home,
                                           job::Submitter submitter,
                                           const v1::JobSpec& job);

  const std::string& location() const { return location_; }

  // Sets the record's folder, URI and layout for a study of this name, and
  // gives the warnings. Nothing is made.
  std::vector<std::string> Choose(const std::string& name,
                                  const IsTaken& is_taken,
                                  internal::StudyRecord& record) const;

  // The same, and makes the place. That also shows that it can be written to.
  absl::StatusOr<std::vector<std::string>> Claim(
      const std::string& name, const IsTaken& is_taken,
      internal::StudyRecord& record) const;

 private:
  bool IsEmpty() const;

  job::Submitter submitter_;
  std::string home_trials_;
  std::string location_;
  bool wants_flat_ = false;
  std::set<std::string> remote_names_;
};

// Takes back the claim of a study that was not made.
void ReleaseOutput(const internal::StudyRecord& study);

std::string TrialFolder(const internal::StudyRecord& study,
                        const v1::StudyConfig& config, int64_t trial_id);

// False for a trial that has not run, or has run before an import.
bool OwnsFolder(const internal::StudyRecord& study, const v1::Trial& trial);

// Empty if the study's outputs stay here.
std::string TrialUploadUri(const internal::StudyRecord& study,
                           const v1::StudyConfig& config, int64_t trial_id);

// Gives a FLAT study that has written nothing a place of the usual kind.
absl::Status LeaveFlatPlace(const os::Home& home, const std::string& name,
                            internal::StudyRecord& study);

// A plain run in the study's own folder may have later runs, and other studies,
// among its files.
class Neighbours {
 public:
  Neighbours(std::string folder, int64_t trial_count,
             std::set<std::string> study_folders)
      : folder_(std::move(folder)),
        trial_count_(trial_count),
        study_folders_(std::move(study_folders)) {}

  // `path` is relative to the folder.
  bool Own(const std::string& path) const;

 private:
  std::string folder_;
  int64_t trial_count_;
  std::set<std::string> study_folders_;
};

// Deletes the trials' folders on this machine. Of a plain run's, which is the
// user's own, it deletes only what was there at `plain_run_end`.
absl::Status RemoveOutputs(const internal::StudyRecord& study,
                           const v1::StudyConfig& config, int64_t trial_count,
                           const std::set<std::string>& study_folders,
                           absl::Time plain_run_end);

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_OUTPUT_FOLDERS_H_
