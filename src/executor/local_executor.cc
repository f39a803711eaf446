#include "executor/local_executor.h"

#include <algorithm>
#include <csignal>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "executor/attempt_watcher.h"
#include "os/spawn.h"
#include "supervisor/attempt_folder.h"
#include "supervisor/attempt_pulse.h"
#include "supervisor/journal.h"
#include "supervisor/survivors.h"

namespace kriger::executor {
namespace {

using internal::Launch;
using supervisor::AttemptFolder;
using supervisor::Claim;

constexpr absl::Duration kClaimLimit = absl::Seconds(60);
constexpr absl::Duration kKillInterval = absl::Milliseconds(50);
// Nothing tells of an attempt that another machine of a shared home runs.
constexpr absl::Duration kDistantInterval = absl::Seconds(1);

// An id becomes a folder's name.
absl::Status CheckId(const std::string& id) {
  const auto is_allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '-';
  };
  if (!id.empty() && std::ranges::all_of(id, is_allowed)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("\"", ToUtf8(id), "\" is not an attempt id"));
}

// All lasting state is in the attempts' folders; what is in memory follows
// from them.
class LocalExecutor final : public Executor {
 public:
  LocalExecutor(LocalOptions options, std::unique_ptr<AttemptWatcher> watcher)
      : options_(std::move(options)), watcher_(std::move(watcher)) {
    for (const std::string& id : os::ListFolder(options_.attempts_dir)) {
      if (!CheckId(id).ok()) continue;
      attempts_.try_emplace(id);
      if (const auto placed = FolderOf(id).ReadLaunch(); placed.ok()) {
        machine_.Hold(*placed);
      }
    }
  }

  absl::StatusOr<std::vector<std::string>> Check(
      const Launch& launch) override {
    return machine_.Warnings(launch);
  }

  absl::Status Reserve(const Launch& launch) override {
    return machine_.Reserve(launch);
  }

  absl::Status Start(const Launch& launch) override {
    const std::string& id = launch.attempt_id();
    const std::lock_guard lock(mutex_);
    ASSIGN_OR_RETURN(const std::optional<Claim> claim, Adopt(id));
    if (claim) return absl::OkStatus();
    absl::Status status = StartSupervisor(launch);
    // Whatever went wrong, a supervisor that holds the claim is running.
    if (!status.ok() && Fence(id)) {
      Discard(id).IgnoreError();
      return status;
    }
    return Adopt(id).status();
  }

  absl::StatusOr<Progress> Poll(const std::string& id,
                                int64_t offset) override {
    const std::lock_guard lock(mutex_);
    return PollLocked(id, offset);
  }

  absl::Status Stop(const std::string& id,
                    const internal::StopOrder& order) override {
    const std::lock_guard lock(mutex_);
    ASSIGN_OR_RETURN(const std::optional<Claim> claim, Adopt(id));
    const absl::Duration delay = ToDuration(order.delay());
    if (claim && OtherHostOf(id, *claim)) return FolderOf(id).OrderStop(delay);
    if (!claim || !IsAlive(*claim)) return absl::OkStatus();
    if (FolderOf(id).OrderStop(delay).ok()) return absl::OkStatus();
    // The disk has no room for even an empty file.
    const sigval value{.sival_int = static_cast<int>(std::clamp<int64_t>(
                           absl::ToInt64Milliseconds(delay), 0,
                           std::numeric_limits<int>::max()))};
    if (sigqueue(claim->process.pid, supervisor::StopSignal(), value) != 0 &&
        errno != ESRCH) {
      return os::ErrnoError("signal the supervisor of", id);
    }
    return absl::OkStatus();
  }

  absl::Status Release(const std::string& id) override {
    RETURN_IF_ERROR(CheckId(id));
    const std::lock_guard lock(mutex_);
    if (!Fence(id)) RETURN_IF_ERROR(CheckEnded(id));
    return Discard(id);
  }

  std::vector<std::string> Attempts() override {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> ids;
    ids.reserve(attempts_.size());
    for (const auto& [id, attempt] : attempts_) ids.push_back(id);
    return ids;
  }

 private:
  struct Attempt {
    supervisor::Survivors survivors;
    // How far its journal is known to be whole.
    int64_t offset = 0;
    os::PulseWatch pulse;
  };

  AttemptFolder FolderOf(const std::string& id) const {
    return AttemptFolder(options_.attempts_dir + "/" + id);
  }

  bool IsAlive(const Claim& claim) const {
    return claim.boot_id == boot_id_ && os::IsRunning(claim.process);
  }

  std::optional<std::string> OtherHostOf(const std::string& id,
                                         const Claim& claim) const {
    if (claim.boot_id == boot_id_) return std::nullopt;
    return supervisor::OtherHostOf(FolderOf(id));
  }

  // The attempt's claim, if it has one. From then on its news is notified.
  absl::StatusOr<std::optional<Claim>> Adopt(const std::string& id) {
    RETURN_IF_ERROR(CheckId(id));
    ASSIGN_OR_RETURN(std::optional<Claim> claim, FolderOf(id).ReadClaim());
    if (!claim) return claim;
    Attempt& attempt = attempts_[id];
    watcher_->Watch(
        id, FolderOf(id).path(),
        claim->boot_id == boot_id_ ? claim->process : os::ProcessId());
    if (IsAlive(*claim)) attempt.survivors.TrustSession();
    return claim;
  }

  absl::Status StartSupervisor(const Launch& launch) {
    const AttemptFolder folder = FolderOf(launch.attempt_id());
    // An earlier server's launch stands: its supervisor may be on its way.
    if (!machine_.IsPlaced(launch.attempt_id())) {
      ASSIGN_OR_RETURN(const Launch placed, machine_.Place(launch));
      RETURN_IF_ERROR(folder.WriteLaunch(placed));
    }
    ASSIGN_OR_RETURN(
        const std::string complaint,
        os::RunForOutput({{options_.supervisor_path, "--detach", folder.path()},
                          options_.environment},
                         kClaimLimit));
    if (folder.ReadClaim().value_or(std::nullopt)) return absl::OkStatus();
    return {os::IsDiskFull(folder.path()) ? absl::StatusCode::kResourceExhausted
                                          : absl::StatusCode::kUnavailable,
            "the supervisor did not start: " +
                Abbreviate(absl::StripAsciiWhitespace(complaint), 500)};
  }

  // Makes sure that no supervisor will claim the attempt; false if one has.
  bool Fence(const std::string& id) const {
    return !absl::IsAlreadyExists(FolderOf(id).TakeClaim({.boot_id = "none"}));
  }

  absl::StatusOr<Progress> PollLocked(const std::string& id, int64_t offset) {
    ASSIGN_OR_RETURN(const std::optional<Claim> claim, Adopt(id));
    if (!claim) return Progress{.next_offset = offset};
    // Asked first: only a dead supervisor's journal is final.
    const bool alive = IsAlive(*claim);
    const std::optional<std::string> host = OtherHostOf(id, *claim);
    ASSIGN_OR_RETURN(supervisor::JournalPart part,
                     supervisor::ReadJournal(FolderOf(id).journal(), offset));
    Progress progress{.phase = Progress::Phase::kRunning,
                      .entries = std::move(part.entries),
                      .next_offset = part.next_offset};
    Attempt& attempt = attempts_[id];
    attempt.offset = part.next_offset;
    if (part.complete) {
      progress.phase = Progress::Phase::kExited;
    } else if (part.more) {
      watcher_->NotifyAfter(id, absl::ZeroDuration());
    } else if (host && supervisor::HasPulse(FolderOf(id), attempt.pulse)) {
      watcher_->NotifyAfter(id, kDistantInterval);
    } else if (claim->boot_id != boot_id_) {
      progress.phase = Progress::Phase::kLost;
      progress.reason = host ? "its supervisor on " + *host + " fell silent"
                             : "the machine restarted";
    } else if (!alive && attempt.survivors.Kill(id, claim->process)) {
      watcher_->NotifyAfter(id, kKillInterval);
    } else if (!alive) {
      progress.phase = Progress::Phase::kLost;
      progress.reason = "its supervisor was killed";
    }
    if (progress.phase == Progress::Phase::kLost) {
      const auto outcome = os::ReadFile(FolderOf(id).outcome());
      internal::JournalEntry entry;
      if (outcome.ok() && entry.mutable_exit()->ParseFromString(*outcome)) {
        progress.entries.push_back(std::move(entry));
        progress.phase = Progress::Phase::kExited;
      }
    }
    return progress;
  }

  absl::Status CheckEnded(const std::string& id) {
    while (true) {
      ASSIGN_OR_RETURN(const Progress progress,
                       PollLocked(id, attempts_[id].offset));
      if (progress.phase != Progress::Phase::kRunning) return absl::OkStatus();
      if (progress.entries.empty()) {
        return absl::FailedPreconditionError(
            absl::StrCat("attempt ", id, " is still running"));
      }
    }
  }

  absl::Status Discard(const std::string& id) {
    watcher_->Forget(id);
    machine_.Free(id);
    RETURN_IF_ERROR(FolderOf(id).Remove());
    attempts_.erase(id);
    return absl::OkStatus();
  }

  const LocalOptions options_;
  const std::string boot_id_ = os::BootId();
  MachineShare& machine_ = *options_.machine;
  std::mutex mutex_;
  std::map<std::string, Attempt> attempts_;
  // Last, so that its thread ends first: a notification may call back.
  std::unique_ptr<AttemptWatcher> watcher_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Executor>> MakeLocalExecutor(
    LocalOptions options) {
  RETURN_IF_ERROR(os::MakeDirectories(options.attempts_dir, 0700));
  // Supervisors start in the root folder.
  if (!options.attempts_dir.starts_with('/') ||
      !options.supervisor_path.starts_with('/')) {
    ASSIGN_OR_RETURN(const std::string here, os::CurrentDirectory());
    options.attempts_dir = os::ResolvePath(here, options.attempts_dir);
    options.supervisor_path = os::ResolvePath(here, options.supervisor_path);
  }
  if (!options.machine) options.machine = std::make_shared<MachineShare>();
  ASSIGN_OR_RETURN(auto watcher, AttemptWatcher::Start(options.notify));
  return std::make_unique<LocalExecutor>(std::move(options),
                                         std::move(watcher));
}

}  // namespace kriger::executor
