#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/describe.h"
#include "cli/session.h"
#include "cli/signals.h"
#include "cli/slow_notice.h"
#include "cli/text.h"
#include "client/artifacts.h"

namespace kriger::cli {
namespace {

absl::StatusOr<v1::Trial> DefaultTrial(const Session& session) {
  const v1::Study& study = session.study;
  if (study.pareto_trial_ids_size() > 1) {
    return absl::InvalidArgumentError(
        absl::StrCat("the study has several objectives; choose a trial from `",
                     CommandFor("best", study), "`, and name it"));
  }
  if (study.has_best_trial()) return study.best_trial();
  if (study.counts().infeasible() > 0) {
    return absl::NotFoundError(NoBestReason(study) + "; to fetch one, name it");
  }
  return absl::NotFoundError(absl::StrCat(
      "no trial of study ", study.config().name(),
      " has succeeded (trials: ", CountsText(study.counts()),
      "); to fetch another, name it: ", CommandFor("fetch", study), " TRIAL"));
}

std::string Listing(const client::ArtifactList& list) {
  std::string text;
  for (const v1::Artifact& artifact : list.artifacts) {
    absl::StrAppend(&text, artifact.size_bytes(), "\t",
                    Printable(list.PathOf(artifact)), "\n");
  }
  return text;
}

// "2 files (1.5 MiB) of trial 3".
std::string Amount(const client::ArtifactList& list, const v1::Trial& trial) {
  int64_t bytes = 0;
  for (const v1::Artifact& artifact : list.artifacts)
    bytes += artifact.size_bytes();
  return absl::StrCat(CountOf(std::ssize(list.artifacts), "file"), " (",
                      ShortSize(bytes), ") of trial ", trial.id());
}

Outcome Save(const Arguments& arguments, const Session& session,
             const v1::Trial& trial, const client::ArtifactList& list) {
  const std::string folder =
      arguments.Has("--to")
          ? arguments.Text("--to")
          : absl::StrCat(session.study.config().name(), "-", trial.id());
  if (trial.state() == v1::Trial::RUNNING) {
    Warn(absl::StrCat("trial ", trial.id(),
                      " is running, so its files may be incomplete"));
  }
  // So that Ctrl-C leaves no half-written file behind.
  CatchInterrupts();
  absl::Status status;
  {
    const SlowNotice notice("Fetching " + Amount(list, trial) + "...");
    status = client::Download(
        *session.connection, list, folder,
        {.overwrite = arguments.Has("--force"), .should_stop = WasInterrupted});
  }
  if (!status.ok() && WasInterrupted()) return ExitCode::kInterrupted;
  if (absl::IsAlreadyExists(status)) {
    return absl::AlreadyExistsError(absl::StrCat(
        status.message(),
        "; replace it with --force, or choose a folder with --to"));
  }
  RETURN_IF_ERROR(status);
  Note("Fetched " + Amount(list, trial) + ".");
  return DoneIf(PrintResult(folder + "\n"));
}

}  // namespace

Outcome Fetch(const Arguments& arguments) {
  RETURN_IF_ERROR(RefuseBoth(arguments, "--list", "--to"));
  v1::GetTrialRequest request;
  ASSIGN_OR_RETURN(*request.mutable_name(), TrialOperand(arguments));
  ASSIGN_OR_RETURN(const Session session, OpenStudy(arguments));
  ASSIGN_OR_RETURN(const v1::Trial trial,
                   arguments.Has("TRIAL")
                       ? session.connection->Call(client::kGetTrial, request)
                       : DefaultTrial(session));
  ASSIGN_OR_RETURN(
      const client::ArtifactList list,
      client::ListArtifacts(*session.connection, trial.name(),
                            /*model_only=*/!arguments.Has("--all")));
  if (arguments.Has("--list")) return DoneIf(PrintResult(Listing(list)));
  if (list.artifacts.empty()) {
    return absl::NotFoundError(absl::StrCat(
        "trial ", trial.id(), " has no files",
        trial.directory().empty() ? "" : " in its folder, ", trial.directory(),
        "; a trial keeps what it saves under $KRIGER_TRIAL_DIR"));
  }
  return Save(arguments, session, trial, list);
}

}  // namespace kriger::cli
