#include "cli/follow.h"

#include <unistd.h>

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/describe.h"
#include "cli/live_view.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "cli/text.h"
#include "os/event_line.h"
#include "study/life_cycle.h"

namespace kriger::cli {
namespace {

constexpr int kTailLines = 20;
constexpr int kTailBytes = 16 << 10;
constexpr int kTailLineBytes = 500;

// Keeps `progress` up to date and on show until the study ends, the user
// interrupts, or nobody is left to see it.
absl::Status ShowProgress(client::Connection& connection,
                          const v1::Study& study, const char* hint,
                          Progress& progress) {
  std::optional<LiveView> view;
  if (FindScreen(STDERR_FILENO)) view.emplace(hint);
  v1::WatchStudyRequest request;
  request.set_name(study.name());
  request.set_until_ended(true);
  bool is_whole = false;
  bool is_seen = true;
  bool is_same_study = true;
  absl::Status status = connection.Listen(
      client::kWatchStudy, request, [&](const v1::WatchStudyResponse* change) {
        if (change != nullptr) {
          is_same_study = change->study().uid() == study.uid();
          if (!is_same_study) return false;
          is_whole = !change->more();
          for (const std::string& event : progress.Apply(*change)) {
            is_seen = view || Note(event);
          }
        }
        if (view && is_whole) is_seen = view->Refresh(progress);
        return is_seen && !WasInterrupted();
      });
  if (view && is_whole && HasEnded(progress.study())) {
    view->Finish(progress);
  } else if (view) {
    view->Erase();
  }
  if (!is_same_study) {
    return absl::NotFoundError(
        absl::StrCat("study ", study.config().name(), " was deleted"));
  }
  return status;
}

const v1::Trial* LastFailure(const Progress& progress) {
  const v1::Trial* last = nullptr;
  for (const auto& [id, trial] : progress.trials()) {
    if (trial.state() == v1::Trial::FAILED && !trial.discarded() &&
        (last == nullptr ||
         ToTime(trial.end_time()) >= ToTime(last->end_time()))) {
      last = &trial;
    }
  }
  return last;
}

void ShowFailure(client::Connection& connection, const v1::Study& study,
                 const v1::Trial& trial) {
  Note("\n" + OutcomeText(study, trial));
  if (trial.command().empty()) return;
  v1::StreamLogsRequest request;
  request.set_name(trial.name());
  request.set_offset(-kTailBytes);
  std::string output;
  const absl::Status status = connection.Listen(
      client::kStreamLogs, request, [&](const v1::StreamLogsResponse* chunk) {
        if (chunk != nullptr) {
          output += chunk->data();
          request.set_offset(chunk->next_offset());
        }
        return !WasInterrupted();
      });
  if (!status.ok()) Warn(status.message());
  const std::vector<std::string> lines =
      LastLines(os::WithoutEventLines(output), kTailLines);
  Note(lines.empty()
           ? "It printed nothing."
           : absl::StrCat("The end of its output (", CommandFor("logs", study),
                          " ", trial.id(), "):"));
  for (const std::string& line : lines)
    Note("  | " + Abbreviate(line, kTailLineBytes));
  Note("It ran: " + ReproductionCommand(trial));
  Note(absl::StrCat("After mending the script:      ",
                    CommandFor("retry", study), " --failed"));
  Note(absl::StrCat("After mending the environment: ",
                    CommandFor("resume", study), " --refresh"));
  Note("After mending the config:      run it again, as a new study");
}

Outcome Conclude(client::Connection& connection, const Progress& progress) {
  const v1::Study& study = progress.study();
  RETURN_IF_ERROR(PrintResult(SummaryText(study)));

  if (study.state() == v1::Study::STOPPED) {
    Note("Resume it with: " + CommandFor("resume", study));
  } else if (study.state() == v1::Study::FAILED) {
    if (const v1::Trial* trial = LastFailure(progress))
      ShowFailure(connection, study, *trial);
    return ExitCode::kFailed;
  }
  return ExitCode::kDone;
}

Outcome StopOnInterrupt(client::Connection& connection,
                        const v1::Study& study) {
  // Said first, since a second Ctrl-C leaves no time for it.
  Note(absl::StrCat("Stopping study ", study.config().name(),
                    "; press Ctrl-C again to leave without waiting.\n"
                    "Resume it with: ",
                    CommandFor("resume", study)));
  v1::StopStudyRequest request;
  request.set_name(study.name());
  const absl::StatusOr<v1::Study> stopped =
      connection.Call(client::kStopStudy, request);
  if (stopped.ok()) {
    PrintResult(SummaryText(*stopped)).IgnoreError();
  } else {
    Warn(absl::StrCat("the study may still be running: ",
                      stopped.status().message()));
  }
  return ExitCode::kInterrupted;
}

}  // namespace

Outcome Follow(client::Connection& connection, const v1::Study& study,
               absl::Time since, OnInterrupt on_interrupt) {
  CatchInterrupts();
  // Ctrl-C ends a whole pipeline, such as `kriger run 2>&1 | tee`. Dying of the
  // closed pipe would leave the study running.
  IgnoreClosedPipes();
  const bool stops = on_interrupt == OnInterrupt::kStopStudy;
  if (!HasEnded(study)) Note(PlanText(study));
  Progress progress(since);
  const absl::Status status = ShowProgress(
      connection, study,
      stops ? "Ctrl-C stops the study." : "Ctrl-C leaves it running.",
      progress);
  const bool has_ended =
      !progress.study().name().empty() && HasEnded(progress.study());
  if (WasInterrupted() && !has_ended) {
    if (stops) return StopOnInterrupt(connection, study);
    Note("The study goes on. Stop it with: " + CommandFor("stop", study));
    return ExitCode::kInterrupted;
  }
  if (absl::IsAborted(status) || absl::IsUnavailable(status)) {
    return absl::Status(
        status.code(),
        absl::StrCat(status.message(),
                     "\nRunning trials go on, but no new one starts until a "
                     "server does. "
                     "Resume with: ",
                     CommandFor(stops ? "resume" : "watch", study)));
  }
  RETURN_IF_ERROR(status);
  // Otherwise the output was closed, which only detaches.
  return has_ended ? Conclude(connection, progress) : ExitCode::kFailed;
}

Outcome Detach(const v1::Study& study) {
  if (!HasEnded(study))
    Note(PlanText(study) + "\nFollow it with: " + CommandFor("watch", study));
  return DoneIf(PrintResult(study.config().name() + "\n"));
}

}  // namespace kriger::cli
