#include "config/edit.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "config/keys.h"
#include "study/revision.h"
#include "study/validation.h"

namespace kriger::config {
namespace {

// The study may have been given a name, a command or an executor that its file
// lacks.
absl::StatusOr<Loaded> LayOver(const v1::StudyConfig& present,
                               const Source& file, Overrides overrides) {
  overrides.settings.clear();
  ASSIGN_OR_RETURN(Loaded loaded, Load(file, overrides));
  v1::StudyConfig& config = loaded.config;
  v1::JobSpec job = present.job();
  if (HasCommand(present) && HasCommand(config)) {
    const std::vector<std::string> left = TakeEditableKeys(config.job(), job);
    if (!left.empty()) {
      loaded.warnings.push_back(
          absl::StrCat(file.name, ": warning: the study keeps its own ",
                       absl::StrJoin(left, ", "), ", which cannot change"));
    }
  } else if (HasCommand(present)) {
    // Its defaults are those of a study without a job.
    v1::JobSpec bare;
    *bare.mutable_fixed_params() = config.job().fixed_params();
    TakeEditableKeys(bare, job);
  }
  config.set_name(present.name());
  *config.mutable_job() = std::move(job);
  return loaded;
}

}  // namespace

absl::StatusOr<Loaded> LoadEdit(const v1::StudyConfig& present,
                                const std::optional<Source>& file,
                                Overrides overrides) {
  Loaded edited{.config = present};
  if (file) {
    ASSIGN_OR_RETURN(edited, LayOver(present, *file, overrides));
  }
  if (overrides.settings.empty()) return edited;
  for (std::string& setting : overrides.settings) {
    if (FindField(*v1::HyperparameterSpec::descriptor(),
                  setting.substr(0, setting.find_first_of(".[=")))) {
      setting.insert(0, "hyperparameters.");
    }
  }
  // A fault that a setting causes elsewhere has no line that the user knows.
  const Source source = {.content = ToYaml(edited.config),
                         .name = "study " + present.name(),
                         .folder = overrides.current_folder,
                         .has_lines = false};
  ASSIGN_OR_RETURN(Loaded loaded, Load(source, overrides));
  edited.config = std::move(loaded.config);
  edited.warnings.insert(edited.warnings.end(), loaded.warnings.begin(),
                         loaded.warnings.end());
  return edited;
}

}  // namespace kriger::config
