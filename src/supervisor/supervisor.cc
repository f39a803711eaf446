#include "supervisor/supervisor.h"

#include <sys/prctl.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/folder.h"
#include "supervisor/attempt.h"
#include "supervisor/crew.h"
#include "supervisor/file_trees.h"
#include "supervisor/fixtures.h"
#include "supervisor/members.h"
#include "supervisor/outputs.h"
#include "supervisor/preparation.h"
#include "supervisor/workspace.h"

namespace kriger::supervisor {
namespace {

using internal::Exit;

class Supervisor {
 public:
  explicit Supervisor(const AttemptFolder& folder) : attempt_(folder) {}

  void Run() {
    Exit exit = RunAttempt();
    if (!has_run_) LogWhyNotStarted(exit);
    fixtures_.Remove();
    HandleOutputs(exit);
    RecordExit(exit);
  }

 private:
  Exit RunAttempt() {
    if (const absl::Status status = Open(); !status.ok()) {
      return NotStarted(status);
    }
    for (const internal::Preparation& preparation : launch_.preparations()) {
      if (auto exit = attempt_.inbox.Interruption()) return *exit;
      if (auto exit = Prepare(preparation, attempt_)) return *exit;
    }
    if (auto exit = attempt_.inbox.Interruption()) return *exit;
    const absl::StatusOr<Exit> exit = RunCommand();
    return exit.ok() ? *exit : NotStarted(exit.status());
  }

  absl::Status Open() {
    RETURN_IF_ERROR(attempt_.inbox.Open());
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) {
      return os::ErrnoError("become", "a subreaper");
    }
    ASSIGN_OR_RETURN(attempt_.launch, attempt_.folder.ReadLaunch());
    RETURN_IF_ERROR(attempt_.log.Open(launch_.log_path()));
    attempt_.log.Event(absl::StrCat("attempt ",
                                    std::max(1, launch_.attempt_number()),
                                    " started on ", os::HostName()));
    if (launch_.trial_dir().empty()) return absl::OkStatus();
    return os::MakeDirectories(launch_.trial_dir());
  }

  absl::StatusOr<Exit> RunCommand() {
    if (launch_.has_workspace()) {
      const Activity activity("copying the source", attempt_);
      RETURN_IF_ERROR(OpenWorkspace(launch_));
      attempt_.inbox.Wait(absl::ZeroDuration());
    }
    if (auto exit = attempt_.inbox.Interruption()) return *exit;
    RETURN_IF_ERROR(fixtures_.Make());
    Ports ports;
    ASSIGN_OR_RETURN(std::vector<Member> members, MembersOf(attempt_, ports));
    ASSIGN_OR_RETURN(MetricSources sources, OpenSources());
    if (!launch_.output_dir().empty()) collector_.emplace(attempt_);
    ASSIGN_OR_RETURN(
        Exit exit,
        Crew::ForTrial(std::move(members), std::move(sources), attempt_).Run());
    has_run_ = true;
    if (exit.cause() == Exit::ENDED && !Succeeded(exit) &&
        IsOutOfRoom(exit.detail())) {
      exit.set_cause(Exit::DISK_FULL);
    }
    return exit;
  }

  absl::StatusOr<MetricSources> OpenSources() {
    const auto record = [this](internal::Report report) {
      internal::JournalEntry entry;
      *entry.mutable_report() = std::move(report);
      attempt_.journal.Add(std::move(entry));
    };
    MetricSources sources;
    for (const auto make :
         {MakeReportFile, MakeHypertuneFile, MakeEventFiles, MakeLogLines}) {
      ASSIGN_OR_RETURN(auto source,
                       make({launch_, attempt_.folder.metrics(), record}));
      sources.push_back(std::move(source));
    }
    return sources;
  }

  bool IsOutOfRoom(absl::string_view last_words) const {
    // A read-only working folder always looks full, so it takes both signs.
    return attempt_.log.out_of_room() ||
           os::IsDiskFull(attempt_.folder.path()) ||
           os::IsDiskFull(launch_.trial_dir()) ||
           (SpeaksOfFullDisk(last_words) &&
            os::IsDiskFull(launch_.working_dir()));
  }

  void LogWhyNotStarted(const Exit& exit) {
    attempt_.log.Event("the command was not started: " +
                       (exit.cause() == Exit::STOPPED
                            ? "the trial was told to stop"
                            : FirstLine(exit.detail())));
  }

  // A step's output follows, which is in the log already.
  static std::string FirstLine(const std::string& detail) {
    return detail.substr(0, std::min(detail.find(":\n"), detail.find('\n')));
  }

  void HandleOutputs(Exit& exit) {
    if (has_run_ && collector_) {
      Note(collector_->Collect(Succeeded(exit)), exit);
    }
    if (launch_.has_workspace()) {
      Note(CloseWorkspace(launch_.workspace()), exit);
    }
    if (!launch_.model_dir().empty()) {
      exit.set_has_model(os::HasFiles(launch_.model_dir()));
    }
    if (!has_run_ || !launch_.has_upload()) return;
    SaveOutcome(exit);
    if (Note(Upload(attempt_), exit)) {
      exit.set_uploaded_to(launch_.upload_uri());
      attempt_.log.Event("uploaded to " + launch_.upload_uri());
    }
  }

  // An upload can take hours, and losing it must not cost the training.
  void SaveOutcome(Exit exit) {
    if (!attempt_.journal.Flush().ok()) return;
    attempt_.journal.Sync();
    absl::StrAppend(exit.mutable_output_error(),
                    exit.output_error().empty() ? "" : "; ",
                    "the upload was interrupted, and its files are only here");
    os::ReplaceFile(attempt_.folder.outcome(), exit.SerializeAsString(),
                    os::Durability::kSurvivesPowerCut)
        .IgnoreError();
  }

  // Whether `status` is OK.
  bool Note(const absl::Status& status, Exit& exit) {
    if (status.ok()) return true;
    const std::string error = ToUtf8(status.message());
    attempt_.log.Event(FirstLine(error));
    absl::StrAppend(exit.mutable_output_error(),
                    exit.output_error().empty() ? "" : "; ", error);
    return false;
  }

  // Waits for room if need be: the trial's result may exist nowhere else.
  void RecordExit(const Exit& exit) {
    internal::JournalEntry entry;
    *entry.mutable_exit() = exit;
    attempt_.journal.Add(std::move(entry));
    while (absl::IsResourceExhausted(attempt_.journal.Flush()) &&
           !attempt_.inbox.signalled() && os::Exists(attempt_.folder.path())) {
      attempt_.inbox.Wait(kNever);
      attempt_.log.Flush();
    }
    attempt_.journal.Sync();
  }

  Attempt attempt_;
  const internal::Launch& launch_ = attempt_.launch;
  Fixtures fixtures_{launch_};
  std::optional<OutputCollector> collector_;
  // Whether the command was started.
  bool has_run_ = false;
};

}  // namespace

void Supervise(const AttemptFolder& folder) { Supervisor(folder).Run(); }

}  // namespace kriger::supervisor
