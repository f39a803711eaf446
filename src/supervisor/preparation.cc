#include "supervisor/preparation.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <functional>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/clock.h"
#include "supervisor/crew.h"
#include "supervisor/exits.h"
#include "supervisor/file_trees.h"
#include "supervisor/network_files.h"
#include "supervisor/survivors.h"
#include "supervisor/turns.h"

namespace kriger::supervisor {
namespace {

using internal::Exit;
// Nothing means that all is well so far.
using Failure = std::optional<Exit>;

// Process ids mean the same to all for which this is the same.
std::string PidScope() {
  std::error_code ignored;
  return os::BootId() +
         std::filesystem::read_symlink("/proc/self/ns/pid", ignored).string();
}

class Preparer {
 public:
  Preparer(const internal::Preparation& preparation, Attempt& attempt)
      : preparation_(preparation),
        attempt_(attempt),
        folder_(os::ResolvePath("/", preparation.folder())) {}

  Failure Run() {
    if (IsReady()) return std::nullopt;
    if (Failure failure = EarlierFailure()) return failure;
    if (Failure failure = AwaitTurn()) return failure;
    if (IsReady()) return std::nullopt;
    if (Failure failure = EndSurvivors()) return failure;
    if (Failure failure = EarlierFailure()) return failure;
    if (Failure failure = attempt_.inbox.Interruption()) return failure;
    const Activity activity(preparation_.activity(), attempt_);
    Failure failure = Fill();
    if (!turns_.IsStillOurs()) {
      return MakeExit(
          Exit::LOST,
          "it was held up for so long that another trial took over " +
              preparation_.activity());
    }
    if (!failure) failure = Check(MarkReady());
    if (failure) CleanUpAfter(*failure);
    return failure;
  }

 private:
  std::string ready_mark() const { return folder_ + ".ready"; }
  std::string failures() const { return folder_ + ".failed"; }
  std::string failure_mark() const {
    const std::string& round = attempt_.launch.preparation_round();
    return absl::StrCat(failures(), "/",
                        absl::Hex(std::hash<std::string>()(round)));
  }

  // In this order, since Begin removes the mark before it makes the folder.
  bool IsReady() const {
    Refresh(os::ParentPath(folder_));
    if (!os::IsDirectory(folder_) || !os::Exists(ready_mark())) return false;
    utimensat(AT_FDCWD, ready_mark().c_str(), nullptr, 0);
    return true;
  }

  Failure EarlierFailure() const {
    Refresh(failures());
    const std::string detail = os::ReadFile(failure_mark()).value_or("");
    if (detail.empty()) return std::nullopt;
    return MakeExit(Exit::NOT_PREPARED, detail);
  }

  Failure AwaitTurn() {
    const os::ProcessId self = Claim::OfThisProcess().process;
    const std::string label =
        absl::StrCat(attempt_.launch.attempt_id(), " ", self.pid, " ",
                     self.start_time, " ", PidScope());
    std::optional<Activity> waiting;
    while (true) {
      const absl::StatusOr<bool> taken = turns_.TryToTake(label);
      if (!taken.ok()) return Check(taken.status());
      if (*taken) return std::nullopt;
      if (!waiting) {
        waiting.emplace(
            "waiting for another trial to finish " + preparation_.activity(),
            attempt_);
      }
      if (Failure failure = Pause()) return failure;
      if (IsReady()) return std::nullopt;
    }
  }

  Failure Pause() {
    attempt_.Wait(attempt_.inbox.is_on_network() ? kNever
                                                 : os::Uptime() + kFastTick);
    return attempt_.inbox.Interruption();
  }

  // The steps of a supervisor that was killed may still be writing. Those in
  // another container or on another host are its engine's to end.
  Failure EndSurvivors() {
    const std::vector<std::string> holder =
        absl::StrSplit(turns_.dead_holder(), ' ');
    os::ProcessId supervisor;
    if (holder.size() != 4 || holder[3] != PidScope() ||
        !absl::SimpleAtoi(holder[1], &supervisor.pid) ||
        !absl::SimpleAtoi(holder[2], &supervisor.start_time)) {
      return std::nullopt;
    }
    for (Survivors survivors; survivors.Kill(holder[0], supervisor);) {
      if (Failure failure = Pause()) return failure;
    }
    return std::nullopt;
  }

  Failure Fill() {
    if (Failure failure = Check(Begin())) return failure;
    for (const internal::Step& step : preparation_.steps()) {
      if (Failure failure = attempt_.inbox.Interruption()) return failure;
      const Exit exit = RunStep(step, attempt_);
      if (!Succeeded(exit)) return Blame(exit);
    }
    return std::nullopt;
  }

  absl::Status Begin() {
    RETURN_IF_ERROR(os::RemoveTree(ready_mark()));
    RETURN_IF_ERROR(ForceRemove(folder_));
    RETURN_IF_ERROR(os::MakeDirectories(folder_));
    for (const internal::File& file : preparation_.files()) {
      RETURN_IF_ERROR(WriteFile(file, os::ResolvePath(folder_, file.path()),
                                os::Durability::kSurvivesPowerCut));
    }
    return absl::OkStatus();
  }

  absl::Status MarkReady() const {
    // Or else a power cut could leave a ready folder of empty files for good.
    if (!preparation_.steps().empty()) {
      ASSIGN_OR_RETURN(const os::Descriptor parent,
                       os::Open(os::ParentPath(folder_), O_RDONLY));
      syncfs(parent.get());
    }
    RETURN_IF_ERROR(os::Open(ready_mark(), O_WRONLY | O_CREAT, 0666).status());
    os::RemoveTree(failures()).IgnoreError();
    return absl::OkStatus();
  }

  Failure Check(const absl::Status& status) const {
    return status.ok() ? Failure() : Blame(NotStarted(status));
  }

  // How the attempt ends after a step has ended so.
  Exit Blame(const Exit& step) const {
    if (step.cause() == Exit::STOPPED || step.cause() == Exit::LOST ||
        step.cause() == Exit::PREEMPTED) {
      return MakeExit(step.cause(), step.detail());
    }
    // An installer frees its room as it fails, so its words count too.
    const bool is_full =
        os::SpeaksOfFullDisk(step.detail()) || os::IsDiskFull(folder_);
    return MakeExit(
        is_full ? Exit::DISK_FULL : Exit::NOT_PREPARED,
        absl::StrCat(preparation_.activity(), " failed: ", step.detail()));
  }

  void CleanUpAfter(const Exit& failure) const {
    ForceRemove(folder_).IgnoreError();
    if (failure.cause() != Exit::NOT_PREPARED) return;
    // Without the mark, the next attempt only fails more slowly.
    os::MakeDirectories(failures()).IgnoreError();
    os::ReplaceFile(failure_mark(), failure.detail(),
                    os::Durability::kSurvivesKill)
        .IgnoreError();
  }

  const internal::Preparation& preparation_;
  Attempt& attempt_;
  const std::string folder_;
  Turns turns_{folder_ + ".turns"};
};

}  // namespace

std::optional<Exit> Prepare(const internal::Preparation& preparation,
                            Attempt& attempt) {
  return Preparer(preparation, attempt).Run();
}

}  // namespace kriger::supervisor
