#ifndef KRIGER_JOB_PLANNING_PIP_LIST_H_
#define KRIGER_JOB_PLANNING_PIP_LIST_H_

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "job/digest.h"
#include "job/planning/submitter.h"

namespace kriger::job {

// As pip tells a path from a package's name or URL.
bool IsPackagePath(const std::string& word);

// Gathers all that pip is to install into one requirements.txt, in a folder
// that also gets copies of the local packages. What is built from that folder
// then depends on nothing that the user can edit.
class PipList {
 public:
  PipList(const Submitter& submitter, std::string folder)
      : submitter_(submitter), folder_(std::move(folder)) {}

  // A requirements file, with those that it includes.
  absl::Status AddFile(const std::string& path);
  // One line of such a file, whose paths start from `folder`.
  absl::Status AddFileLine(const std::string& line, const std::string& folder);
  // A project's folder, a wheel or an archive, perhaps followed by "[extras]".
  absl::Status AddLocal(const std::string& path, const std::string& rest = "");
  // Anything else that pip takes on a line.
  void AddLine(const std::string& line);

  bool empty() const { return text_.empty(); }

  // Writes the file, and gives the digest of it and of the copies.
  absl::StatusOr<std::string> Finish();

 private:
  absl::Status AddConstraints(const std::string& path);
  // Gives the copy's path, relative to the folder.
  absl::StatusOr<std::string> Copy(const std::string& path);

  const Submitter& submitter_;
  const std::string folder_;
  std::string text_;
  Digest digest_;
  int copies_ = 0;
  int depth_ = 0;
};

}  // namespace kriger::job

#endif  // KRIGER_JOB_PLANNING_PIP_LIST_H_
