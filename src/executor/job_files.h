// What the server keeps of an attempt that an engine runs.

#ifndef KRIGER_EXECUTOR_JOB_FILES_H_
#define KRIGER_EXECUTOR_JOB_FILES_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kriger/internal/attempt.pb.h"
#include "supervisor/attempt_folder.h"

namespace kriger::executor {

// All but the first lie beside the attempt's folder, out of a container's view:
//
//   ID/            the AttemptFolder
//   ID.job         the launch with its placement; the attempt exists with it
//   ID.submitting  the engine may have the job
//   ID.submitted   the engine has taken it
//   ID.ending      the Exit that stands, whatever the journal says
class JobFiles {
 public:
  JobFiles(const std::string& parent, const std::string& id)
      : folder_(parent + "/" + id) {}

  static std::vector<std::string> ListIds(const std::string& parent);

  const supervisor::AttemptFolder& folder() const { return folder_; }

  absl::Status Create(const internal::Launch& launch) const;
  absl::StatusOr<internal::Launch> ReadLaunch() const;

  // Survives a power cut, as the job will.
  absl::Status MarkSubmitting() const;
  bool MayBeSubmitted() const;
  void MarkSubmitted() const;
  bool IsSubmitted() const;

  void SaveEnding(const internal::Exit& exit) const;
  std::optional<internal::Exit> ReadEnding() const;

  bool HasJournalBegun() const;
  // The journal's Exit, or the one that stands in for it during an upload.
  std::optional<internal::Exit> FindExit() const;

  absl::Status Remove() const;

 private:
  std::string Beside(const char* suffix) const {
    return folder_.path() + suffix;
  }

  supervisor::AttemptFolder folder_;
};

bool HasJournalBegun(const supervisor::AttemptFolder& folder);

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_JOB_FILES_H_
