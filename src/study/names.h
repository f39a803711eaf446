// Resource names: "studies/STUDY" and "studies/STUDY/trials/ID".

#ifndef KRIGER_STUDY_NAMES_H_
#define KRIGER_STUDY_NAMES_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace kriger {

std::string StudyName(absl::string_view study_id);
std::string TrialName(absl::string_view study_name, int64_t trial_id);

// The STUDY of a study's name.
absl::StatusOr<std::string> ParseStudyName(absl::string_view name);

struct TrialPath {
  std::string study_name;
  int64_t trial_id = 0;
};
absl::StatusOr<TrialPath> ParseTrialName(absl::string_view name);

}  // namespace kriger

#endif  // KRIGER_STUDY_NAMES_H_
