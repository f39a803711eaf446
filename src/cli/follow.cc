#include "cli/follow.h"

#include <unistd.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/describe.h"
#include "cli/findings.h"
#include "cli/live_view.h"
#include "cli/progress.h"
#include "cli/queue_notice.h"
#include "cli/signals.h"
#include "cli/summary.h"
#include "cli/text.h"
#include "os/event_line.h"
#include "study/life_cycle.h"
#include "study/validation.h"

namespace kriger::cli {
namespace {

using Lines = std::vector<std::string>;

constexpr int kTailLines = 20;
constexpr int kTailBytes = 16 << 10;
constexpr int kTailLineBytes = 500;

// Keeps `progress` up to date until the study ends, the user interrupts, or
// `show` returns false. That gets the news, whenever `progress` is whole.
absl::Status WatchStudy(client::Connection& connection, const v1::Study& study,
                        Progress& progress,
                        const std::function<bool(const Lines& events)>& show) {
  v1::WatchStudyRequest request;
  request.set_name(study.name());
  request.set_until_ended(true);
  Lines events;
  bool is_whole = false;
  bool is_same_study = true;
  absl::Status status = connection.Listen(
      client::kWatchStudy, request, [&](const v1::WatchStudyResponse* change) {
        if (change != nullptr) {
          is_same_study = change->study().uid() == study.uid();
          if (!is_same_study) return false;
          is_whole = !change->more();
          std::ranges::move(progress.Apply(*change),
                            std::back_inserter(events));
        }
        return (!is_whole || show(std::exchange(events, {}))) &&
               !WasInterrupted();
      });
  if (!is_same_study) {
    return absl::NotFoundError(
        absl::StrCat("study ", study.config().name(), " was deleted"));
  }
  return status;
}

bool IsOver(const Progress& progress) {
  return !progress.study().name().empty() && HasEnded(progress.study());
}

// Shows the study in a live view, or as a line for each event, for as long as
// somebody is left to see it.
absl::Status ShowProgress(client::Connection& connection,
                          const v1::Study& study, const char* hint,
                          Progress& progress) {
  if (!FindScreen(STDERR_FILENO)) {
    return WatchStudy(connection, study, progress, [](const Lines& events) {
      return std::ranges::all_of(events, Note);
    });
  }
  LiveView view(hint);
  absl::Status status =
      WatchStudy(connection, study, progress,
                 [&](const Lines&) { return view.Refresh(progress); });
  if (IsOver(progress)) {
    view.Finish(progress);
  } else {
    view.Erase();
  }
  return status;
}

// Whether the study has no search space, and at most one run left to do.
bool IsPlainRun(const v1::Study& study) {
  return HasCommand(study.config()) && !HasSearchSpace(study) &&
         !HasEnded(study) &&
         study.config().hyperparameters().max_trials() <= 1 &&
         study.counts().queued() + study.counts().running() <= 1;
}

// A trial that is running, or has ended after `since`.
const v1::Trial* StartedTrial(const Progress& progress, absl::Time since) {
  for (const auto& [id, trial] : progress.trials()) {
    if (trial.state() == v1::Trial::RUNNING ||
        (HasEnded(trial) && ToTime(trial.end_time()) >= since)) {
      return &trial;
    }
  }
  return nullptr;
}

// Copies the trial's log to standard error, as it grows. False when nobody is
// left to see it.
absl::StatusOr<bool> ShowLog(client::Connection& connection,
                             const v1::Trial& trial) {
  v1::StreamLogsRequest request;
  request.set_name(trial.name());
  request.set_follow(true);
  bool is_seen = true;
  bool ends_line = true;
  const absl::Status status = connection.Listen(
      client::kStreamLogs, request, [&](const v1::StreamLogsResponse* chunk) {
        if (chunk != nullptr) {
          is_seen = NoteBytes(chunk->data());
          ends_line = chunk->data().ends_with('\n');
          request.set_offset(chunk->next_offset());
        }
        return is_seen && !WasInterrupted();
      });
  if (!ends_line) Note("");
  RETURN_IF_ERROR(status);
  return is_seen;
}

// Shows a plain training run by its log. Runs that are enqueued meanwhile get a
// line for each event.
absl::Status ShowRun(client::Connection& connection, const v1::Study& study,
                     absl::Time since, Progress& progress) {
  bool is_seen = true;
  const auto note = [&](const Lines& events) {
    return is_seen = std::ranges::all_of(events, Note);
  };
  RETURN_IF_ERROR(
      WatchStudy(connection, study, progress, [&](const Lines& events) {
        // Once there is a log, it tells of the same events.
        return StartedTrial(progress, since) == nullptr && note(events);
      }));
  const v1::Trial* trial = StartedTrial(progress, since);
  if (trial != nullptr && is_seen && !WasInterrupted()) {
    const QueueNotice notice(connection, study, trial->name());
    ASSIGN_OR_RETURN(is_seen, ShowLog(connection, *trial));
  }
  if (!is_seen || WasInterrupted()) return absl::OkStatus();
  return WatchStudy(connection, study, progress, note);
}

// The one trial of a job with no search space, unless it has more.
const v1::Trial* OnlyRun(const Progress& progress) {
  const bool is_job = HasCommand(progress.study().config()) &&
                      !HasSearchSpace(progress.study());
  return is_job && progress.trials().size() == 1
             ? &progress.trials().begin()->second
             : nullptr;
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

void ShowEndOfLog(client::Connection& connection, const v1::Study& study,
                  const v1::Trial& trial) {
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
}

void AdviseOnMending(const v1::Study& study, const v1::Trial* failed) {
  const std::string refresh = CommandFor("resume", study) + " --refresh";
  // A retry would run the same snapshot, or meet the same failed install.
  if (failed == nullptr || RunsInCopy(study.config().job(), *failed)) {
    Note("After mending the code or the environment: " + refresh);
  } else {
    Note(absl::StrCat("After mending the script:      ",
                      CommandFor("retry", study), " --failed"));
    Note("After mending the environment: " + refresh);
  }
  Note(absl::StrCat(
      "To mend the config:            ", CommandFor("update", study),
      " --set KEY=VALUE, or run it again as a new study"));
}

void ShowFailure(client::Connection& connection, const Progress& progress,
                 bool has_shown_log) {
  const v1::Study& study = progress.study();
  const v1::Trial* trial = LastFailure(progress);
  // A reason of several lines has quoted the output that matters.
  if (trial != nullptr && !absl::StrContains(study.reason(), '\n')) {
    if (!has_shown_log) Note("\n" + OutcomeText(study, *trial));
    if (trial->command().empty()) return;
    if (!has_shown_log) ShowEndOfLog(connection, study, *trial);
    const std::string site = SiteText(study.config().job());
    Note(absl::StrCat("It ran", site.empty() ? "" : " ", site, ": ",
                      ReproductionCommand(study.config().job(), *trial)));
  }
  if (HasCommand(study.config())) AdviseOnMending(study, trial);
}

Outcome Conclude(client::Connection& connection, const Progress& progress,
                 bool has_shown_log) {
  const v1::Study& study = progress.study();
  const v1::Trial* run = OnlyRun(progress);
  RETURN_IF_ERROR(PrintResult(SummaryText(study, run)));
  std::vector<v1::Trial> front;
  for (const int64_t id : study.pareto_trial_ids()) {
    front.push_back(progress.trials().at(id));
  }
  if (!front.empty()) RETURN_IF_ERROR(PrintResult(ParetoTable(study, front)));
  RETURN_IF_ERROR(PrintResult(MainFindings(connection, study)));

  if (study.state() == v1::Study::STOPPED) {
    Note("Resume it with: " + CommandFor("resume", study));
  } else if (study.state() == v1::Study::FAILED) {
    ShowFailure(connection, progress, has_shown_log && run != nullptr);
    return ExitCode::kFailed;
  }
  const bool is_unfinished = run != nullptr &&
                             run->state() != v1::Trial::SUCCEEDED &&
                             run->state() != v1::Trial::STOPPED;
  return is_unfinished ? ExitCode::kFailed : ExitCode::kDone;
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
  const bool shows_log = IsPlainRun(study);
  const char* hint =
      stops ? "Ctrl-C stops the study." : "Ctrl-C leaves it running.";
  const absl::Status status =
      shows_log ? ShowRun(connection, study, since, progress)
                : ShowProgress(connection, study, hint, progress);
  const bool has_ended = IsOver(progress);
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
  return has_ended ? Conclude(connection, progress, shows_log)
                   : ExitCode::kFailed;
}

Outcome Detach(const v1::Study& study) {
  if (!HasEnded(study))
    Note(PlanText(study) + "\nFollow it with: " + CommandFor("watch", study));
  return DoneIf(PrintResult(study.config().name() + "\n"));
}

}  // namespace kriger::cli
