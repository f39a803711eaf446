#include "study/names.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/text.h"

namespace kriger {
namespace {

constexpr absl::string_view kStudies = "studies/";
constexpr absl::string_view kTrials = "/trials/";

absl::Status Malformed(absl::string_view name, absl::string_view form) {
  return absl::InvalidArgumentError(absl::StrCat(
      "'", Abbreviate(name, 200), "' is not a name of the form ", form));
}

}  // namespace

std::string StudyName(absl::string_view study_id) {
  return absl::StrCat(kStudies, study_id);
}

std::string TrialName(absl::string_view study_name, int64_t trial_id) {
  return absl::StrCat(study_name, kTrials, trial_id);
}

absl::StatusOr<std::string> ParseStudyName(absl::string_view name) {
  absl::string_view id = name;
  if (!absl::ConsumePrefix(&id, kStudies) || id.empty()) {
    return Malformed(name, "studies/STUDY");
  }
  return std::string(id);
}

absl::StatusOr<TrialPath> ParseTrialName(absl::string_view name) {
  const size_t split = name.rfind(kTrials);
  TrialPath path;
  if (split == absl::string_view::npos ||
      !absl::SimpleAtoi(name.substr(split + kTrials.size()), &path.trial_id)) {
    return Malformed(name, "studies/STUDY/trials/ID");
  }
  path.study_name = std::string(name.substr(0, split));
  return path;
}

}  // namespace kriger
