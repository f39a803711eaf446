#include "supervisor/attempt_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/files.h"
#include "os/folder.h"

namespace kriger::supervisor {
namespace {

constexpr char kStopPrefix[] = "stop-";
constexpr size_t kMaxNoteBytes = size_t{64} << 10;

bool IsNoteName(const std::string& name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-';
  });
}

}  // namespace

Claim Claim::OfThisProcess() {
  const std::optional<os::ProcessInfo> self = os::FindProcess(getpid());
  return {self ? self->id : os::ProcessId{.pid = getpid()}, os::BootId()};
}

absl::Status AttemptFolder::WriteLaunch(const internal::Launch& launch) const {
  RETURN_IF_ERROR(os::MakeDirectories(path_, 0700));
  // A power cut ends the attempt too, so there is nothing to sync for.
  return os::ReplaceFile(launch_file(), launch.SerializeAsString(),
                         os::Durability::kSurvivesKill);
}

absl::StatusOr<internal::Launch> AttemptFolder::ReadLaunch() const {
  ASSIGN_OR_RETURN(const std::string bytes, os::ReadFile(launch_file()));
  internal::Launch launch;
  if (!launch.ParseFromString(bytes) || launch.attempt_id().empty()) {
    return absl::DataLossError(ToUtf8(launch_file()) + " is damaged");
  }
  return launch;
}

absl::Status AttemptFolder::TakeClaim(const Claim& claim, int replica) const {
  const std::string target = absl::StrCat(
      claim.process.pid, " ", claim.process.start_time, " ", claim.boot_id);
  if (symlink(target.c_str(), claim_file(replica).c_str()) == 0) {
    return absl::OkStatus();
  }
  const absl::Status error = os::ErrnoError("claim", path_);
  // NFS may repeat a request that succeeded, and report that it failed.
  const std::optional<Claim> holder = ReadClaim(replica).value_or(std::nullopt);
  const bool ours = holder && holder->process == claim.process &&
                    holder->boot_id == claim.boot_id;
  return ours ? absl::OkStatus() : error;
}

absl::StatusOr<std::optional<Claim>> AttemptFolder::ReadClaim(
    int replica) const {
  std::array<char, 256> target;
  const ssize_t size =
      readlink(claim_file(replica).c_str(), target.data(), target.size());
  if (size < 0) {
    if (errno == ENOENT) return std::optional<Claim>();
    return os::ErrnoError("read", claim_file(replica));
  }
  const std::vector<std::string> words =
      absl::StrSplit(absl::string_view(target.data(), size), ' ');
  Claim claim;
  // A damaged claim keeps an empty boot id, and so reads as a dead one.
  if (words.size() == 3 && absl::SimpleAtoi(words[0], &claim.process.pid) &&
      absl::SimpleAtoi(words[1], &claim.process.start_time)) {
    claim.boot_id = words[2];
  }
  return std::optional(claim);
}

absl::Status AttemptFolder::OrderStop(absl::Duration delay) const {
  const int64_t milliseconds =
      std::max<int64_t>(0, absl::ToInt64Milliseconds(delay));
  return os::Open(absl::StrCat(path_, "/", kStopPrefix, milliseconds),
                  O_WRONLY | O_CREAT)
      .status();
}

std::vector<absl::Duration> AttemptFolder::StopOrders() const {
  std::vector<absl::Duration> delays;
  for (const std::string& name : os::ListFolder(path_)) {
    absl::string_view rest = name;
    int64_t milliseconds = 0;
    if (absl::ConsumePrefix(&rest, kStopPrefix) &&
        absl::SimpleAtoi(rest, &milliseconds)) {
      delays.push_back(absl::Milliseconds(milliseconds));
    }
  }
  return delays;
}

absl::Status AttemptFolder::WriteNote(const std::string& name,
                                      const std::string& contents) const {
  if (!IsNoteName(name) || contents.size() > kMaxNoteBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("\"", Abbreviate(ToUtf8(name), 100), "\" is no note"));
  }
  // Not its parents: a late note must not bring a removed attempt back.
  mkdir(notes().c_str(), 0700);
  return os::ReplaceFile(note(name), contents, os::Durability::kSurvivesKill);
}

std::map<std::string, std::string> AttemptFolder::ReadNotes() const {
  std::map<std::string, std::string> all;
  for (const std::string& name : os::ListFolder(notes())) {
    if (!IsNoteName(name)) continue;
    if (auto contents = os::ReadFile(note(name), 0, kMaxNoteBytes);
        contents.ok()) {
      all[name] = *std::move(contents);
    }
  }
  return all;
}

absl::Status AttemptFolder::Remove() const {
  // The launch goes first: a late supervisor that gets the claim once that is
  // gone must find nothing to run.
  RETURN_IF_ERROR(os::RemoveTree(launch_file()));
  return os::RemoveTree(path_);
}

}  // namespace kriger::supervisor
