// Where a study's trials put their files. No two studies share a place.

#ifndef KRIGER_TUNER_OUTPUT_FOLDERS_H_
#define KRIGER_TUNER_OUTPUT_FOLDERS_H_

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "job/planning/submitter.h"
#include "kriger/internal/records.pb.h"
#include "kriger/v1/config.pb.h"
#include "os/home.h"

namespace kriger::tuner {

// Chooses the place of a new study.
class OutputSite {
 public:
  // Whether a study that may not have written anything yet has this location.
  using IsTaken = std::function<bool(const std::string& location)>;

  // Looks at job.outputUri, which takes a while if that is remote.
  static absl::StatusOr<OutputSite> Survey(const os::Home& home,
                                           job::Submitter submitter,
                                           const v1::JobSpec& job);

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

// Empty if the study's outputs stay here.
std::string TrialUploadUri(const internal::StudyRecord& study,
                           const v1::StudyConfig& config, int64_t trial_id);

// A first run in the study's own folder has later runs, and later studies that
// found the place taken, among its files. This tells them by their names there.
bool BelongsToOthers(const std::string& study_folder, const std::string& name,
                     int64_t trial_count);

// Deletes the trials' folders on this machine.
absl::Status RemoveOutputs(const internal::StudyRecord& study,
                           const v1::StudyConfig& config, int64_t trial_count);

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_OUTPUT_FOLDERS_H_
