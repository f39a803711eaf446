#include "supervisor/supervisor.h"

#include <sys/prctl.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/folder.h"
#include "supervisor/attempt.h"
#include "supervisor/attempt_pulse.h"
#include "supervisor/crew.h"
#include "supervisor/file_trees.h"
#include "supervisor/fixtures.h"
#include "supervisor/members.h"
#include "supervisor/network_files.h"
#include "supervisor/outputs.h"
#include "supervisor/peers.h"
#include "supervisor/preparation.h"
#include "supervisor/report_command.h"
#include "supervisor/site_launch.h"
#include "supervisor/workspace.h"

namespace kriger::supervisor {
namespace {

using internal::Exit;

class Supervisor {
 public:
  Supervisor(const AttemptFolder& folder, const Post& post,
             const absl::StatusOr<internal::Launch>& launch)
      : attempt_(folder, post, launch.value_or(internal::Launch())),
        launch_status_(launch.status()) {}

  absl::Status Run() {
    const absl::Status opened = Open();
    Exit exit = opened.ok() ? RunAttempt() : NotStarted(opened);
    if (!has_run_) LogWhyNotStarted(exit);
    if (peers_) exit = peers_->Conclude(exit);
    fixtures_.Remove();
    if (!attempt_.is_guest()) HandleOutputs(exit);
    const absl::Status told = peers_ ? peers_->Leave() : opened;
    RecordExit(exit);
    return attempt_.is_chief() ? absl::OkStatus() : told;
  }

 private:
  Exit RunAttempt() {
    for (const internal::Preparation& preparation : launch_.preparations()) {
      if (attempt_.is_guest()) break;
      if (auto exit = attempt_.inbox.Interruption()) return *exit;
      if (auto exit = Prepare(preparation, attempt_)) return *exit;
    }
    if (auto exit = attempt_.inbox.Interruption()) return *exit;
    const absl::StatusOr<Exit> exit = RunCommand();
    return exit.ok() ? *exit : NotStarted(exit.status());
  }

  absl::Status Open() {
    RETURN_IF_ERROR(attempt_.inbox.Open(
        /*has_notes=*/attempt_.has_peers() || launch_.has_lease() ||
        !launch_.answered_metric().empty()));
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) {
      return os::ErrnoError("become", "a subreaper");
    }
    RETURN_IF_ERROR(os::MakeDirectories(attempt_.own_folder(), 0700));
    RETURN_IF_ERROR(launch_status_);
    if (!launch_.extends_environment()) pulse_ = StartPulse(attempt_.folder);
    RETURN_IF_ERROR(TakePost());
    RETURN_IF_ERROR(attempt_.log.Open(
        attempt_.is_guest() ? attempt_.folder.replica_log(attempt_.post.replica)
                            : launch_.log_path(),
        attempt_.label()));
    attempt_.log.Event(absl::StrCat("attempt ",
                                    std::max(1, launch_.attempt_number()),
                                    " started on ", os::HostName()));
    if (launch_.extends_environment()) {
      RETURN_IF_ERROR(ResolvePaths(attempt_.launch));
      RETURN_IF_ERROR(OfferKriger(attempt_.own_folder() + "/bin"));
    }
    if (launch_.trial_dir().empty()) return absl::OkStatus();
    return os::MakeDirectories(launch_.trial_dir());
  }

  absl::Status TakePost() {
    if (launch_.has_lease()) {
      attempt_.inbox.HoldLease(Lease(attempt_.folder.note(kLeaseNote),
                                     ToDuration(launch_.lease()),
                                     attempt_.grace_period()));
    }
    const int posts = attempt_.has_peers() ? launch_.replicas_size() : 1;
    if (attempt_.post.replica >= posts) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the attempt has no supervisor for replica ", attempt_.post.replica));
    }
    if (!attempt_.has_peers()) return absl::OkStatus();
    return peers_.emplace(attempt_).Open();
  }

  absl::Status MakeFiles() {
    if (launch_.has_workspace()) {
      const Activity activity("copying the source", attempt_);
      RETURN_IF_ERROR(OpenWorkspace(launch_));
      attempt_.Wait(absl::ZeroDuration());
    }
    return fixtures_.Make();
  }

  // This host may remember that they were missing, or an earlier attempt's.
  absl::Status FindTheChiefsFiles() {
    for (const internal::Preparation& preparation : launch_.preparations()) {
      Refresh(os::ParentPath(preparation.folder()));
    }
    Refresh(os::ParentPath(launch_.workspace().folder()));
    Refresh(launch_.trial_dir());
    return fixtures_.Make();
  }

  absl::StatusOr<Exit> RunCommand() {
    if (!attempt_.is_guest()) RETURN_IF_ERROR(MakeFiles());
    if (auto exit = attempt_.inbox.Interruption()) return *exit;
    MetricSources sources;
    // Before any replica writes: what is there by now is an earlier run's.
    if (attempt_.is_chief()) {
      ASSIGN_OR_RETURN(sources, OpenSources());
    }
    if (!launch_.output_dir().empty() && !attempt_.is_guest()) {
      collector_.emplace(attempt_);
    }
    Ports ports;
    if (peers_) {
      if (auto exit = peers_->Meet(ports)) return *exit;
    }
    if (attempt_.is_guest()) RETURN_IF_ERROR(FindTheChiefsFiles());
    ASSIGN_OR_RETURN(std::vector<Member> members, MembersOf(attempt_, ports));
    ASSIGN_OR_RETURN(Exit exit,
                     Crew::ForTrial(std::move(members), std::move(sources),
                                    peers_ ? &*peers_ : nullptr, attempt_)
                         .Run());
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
           (os::SpeaksOfFullDisk(last_words) &&
            os::IsDiskFull(launch_.working_dir()));
  }

  void LogWhyNotStarted(const Exit& exit) {
    attempt_.log.Event("the command was not started: " +
                       (exit.cause() == Exit::STOPPED && exit.detail().empty()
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
    if (!has_run_ || !launch_.has_upload() || !attempt_.is_chief()) return;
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
    attempt_.log.CatchUp();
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
  const absl::Status launch_status_;
  std::optional<Peers> peers_;
  Fixtures fixtures_{launch_, attempt_.is_guest()};
  std::optional<OutputCollector> collector_;
  // For the local executor; an engine knows what became of its jobs.
  std::unique_ptr<os::Pulse> pulse_;
  // Whether the command was started.
  bool has_run_ = false;
};

}  // namespace

absl::Status Supervise(const AttemptFolder& folder, const Post& post) {
  const std::string host = post.host.empty() ? os::HostName() : post.host;
  return Supervisor(folder, {post.replica, host}, folder.ReadLaunch()).Run();
}

}  // namespace kriger::supervisor
