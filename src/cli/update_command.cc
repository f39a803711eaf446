#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "cli/commands.h"
#include "cli/config_loading.h"
#include "cli/console.h"
#include "cli/describe.h"
#include "cli/session.h"
#include "cli/text.h"
#include "config/edit.h"
#include "study/life_cycle.h"
#include "study/validation.h"

namespace kriger::cli {
namespace {

// The file is read here, under the user's own folder and settings.
absl::StatusOr<v1::StudyConfig> EditedConfig(const Arguments& arguments,
                                             const v1::StudyConfig& present) {
  std::optional<config::Source> file;
  if (arguments.Has("CONFIG")) {
    ASSIGN_OR_RETURN(file, config::ReadSource(arguments.Text("CONFIG")));
  }
  ASSIGN_OR_RETURN(config::Overrides overrides, ReadOverrides(arguments));
  overrides.settings = arguments.All("--set");
  ASSIGN_OR_RETURN(config::Loaded loaded,
                   config::LoadEdit(present, file, std::move(overrides)));
  for (const std::string& warning : loaded.warnings) Note(warning);
  return std::move(loaded.config);
}

void NoteWhatFollows(const v1::Study& before, const v1::Study& after) {
  const std::string& name = after.config().name();
  const int budget = after.config().hyperparameters().max_trials();
  if (after.state() == v1::Study::COMPLETED &&
      CountEnded(after.counts()) >= budget) {
    Note(absl::StrCat(
        "Its budget is used up. For more trials: ", CommandFor("resume", after),
        " --max-trials ", int64_t{2} * budget));
  } else if (HasEnded(after)) {
    Note(absl::StrCat("Study ", name, " is ",
                      v1::Study::State_Name(after.state()),
                      ". Carry on with: ", CommandFor("resume", after)));
  } else if (HasEnded(before) && HasCommand(after.config())) {
    Note(absl::StrCat("Study ", name, " runs again. Follow it with: ",
                      CommandFor("watch", after)));
  }
}

}  // namespace

Outcome Update(const Arguments& arguments) {
  if (!arguments.Has("CONFIG") && !arguments.Has("--set")) {
    return absl::InvalidArgumentError(
        "say what to change: a CONFIG file, or --set KEY=VALUE");
  }
  ASSIGN_OR_RETURN(const Session session, OpenStudy(arguments));
  v1::UpdateStudyRequest request;
  request.set_name(session.study.name());
  request.set_config_revision(session.study.config_revision());
  request.set_validate_only(arguments.Has("--dry-run"));
  ASSIGN_OR_RETURN(*request.mutable_config(),
                   EditedConfig(arguments, session.study.config()));
  ASSIGN_OR_RETURN(const v1::UpdateStudyResponse response,
                   session.connection->Call(client::kUpdateStudy, request));
  std::string lines;
  for (const std::string& change : response.changes()) {
    absl::StrAppend(&lines, Printable(change), "\n");
  }
  RETURN_IF_ERROR(PrintResult(lines));
  for (const std::string& warning : response.warnings()) Warn(warning);
  if (response.study().config_revision() == session.study.config_revision()) {
    Note("Nothing was changed.");
  } else {
    NoteWhatFollows(session.study, response.study());
  }
  return ExitCode::kDone;
}

}  // namespace kriger::cli
