#include "supervisor/oom_watch.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "os/files.h"
#include "os/folder.h"
#include "os/machine.h"
#include "os/paths.h"
#include "os/process_table.h"

namespace kriger::supervisor {
namespace {

using Words = std::vector<std::string>;

constexpr absl::Duration kLookInterval = absl::Seconds(2);
// Version 1 gives a number near 2^63 for no limit.
constexpr int64_t kNoLimit = int64_t{1} << 62;
constexpr char kScoreFile[] = "/proc/self/oom_score_adj";
// The score is in thousandths of the memory that may be used.
constexpr int64_t kTopScore = 1000;
// More than a supervisor takes.
constexpr int64_t kHandicapBytes = int64_t{64} << 20;

Words Split(absl::string_view text, absl::string_view separators) {
  return absl::StrSplit(text, absl::ByAnyChar(separators), absl::SkipEmpty());
}

std::string Read(const std::string& path) {
  return os::ReadFile(path).value_or("");
}

std::optional<int64_t> ToInteger(const std::string& text) {
  int64_t number = 0;
  return absl::SimpleAtoi(text, &number) ? std::optional(number) : std::nullopt;
}

bool NamesMemory(absl::string_view list) {
  return std::ranges::count(Split(list, ","), "memory") > 0;
}

struct Membership {
  std::string path;
  bool is_version_1 = false;
};

Membership MemoryMembership(const std::string& text) {
  Membership found;
  for (const std::string& line : Split(text, "\n")) {
    // ID:CONTROLLERS:PATH, with no controllers in version 2.
    const Words parts = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (parts.size() != 3) continue;
    if (NamesMemory(parts[1])) return {parts[2], true};
    if (parts[1].empty()) found.path = parts[2];
  }
  return found;
}

// The group's folder and those of its ancestors that can be seen, upwards. In a
// container, what is mounted may be the group itself.
Words FoldersOf(const Membership& group, const std::string& mounts) {
  Words folders;
  for (const std::string& line : Split(mounts, "\n")) {
    // ID PARENT DEVICE ROOT PLACE OPTIONS... - TYPE SOURCE OPTIONS
    const Words words = Split(line, " ");
    if (words.size() < 10) continue;
    const std::string& type = words[words.size() - 3];
    const bool fits = group.is_version_1
                          ? type == "cgroup" && NamesMemory(words.back())
                          : type == "cgroup2";
    if (!fits || !os::IsWithin(group.path, words[3])) continue;
    folders = {words[4]};
    for (const std::string& name :
         Split(group.path.substr(words[3].size()), "/")) {
      folders.push_back(absl::StrCat(folders.back(), "/", name));
    }
  }
  std::ranges::reverse(folders);
  return folders;
}

std::optional<int64_t> KillsIn(const std::string& folder) {
  const Words words = Split(
      Read(folder + "/memory.events") + Read(folder + "/memory.oom_control"),
      " \n");
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    if (words[i] == "oom_kill") return ToInteger(words[i + 1]);
  }
  return std::nullopt;
}

bool HasLimit(const std::string& folder) {
  return ToInteger(Read(folder + "/memory.max") +
                   Read(folder + "/memory.limit_in_bytes"))
             .value_or(kNoLimit) < kNoLimit;
}

// Also if the process has just ended.
bool DescendsFrom(pid_t process, pid_t ancestor) {
  while (process != ancestor && process > 0) {
    const std::optional<os::ProcessInfo> info = os::FindProcess(process);
    if (!info) return true;
    process = info->parent;
  }
  return process > 0;
}

// Our ancestors are none: a container's init, or a batch script.
bool HasStrangers(const std::string& folder) {
  const auto is_stranger = [self = getpid()](const std::string& word) {
    const auto pid = static_cast<pid_t>(ToInteger(word).value_or(0));
    return !DescendsFrom(pid, self) && !DescendsFrom(self, pid);
  };
  const auto is_group = [&folder](const std::string& name) {
    return os::IsDirectory(absl::StrCat(folder, "/", name));
  };
  return std::ranges::any_of(Split(Read(folder + "/cgroup.procs"), "\n"),
                             is_stranger) ||
         std::ranges::any_of(os::ListFolder(folder), is_group);
}

bool ShowsAKill(const internal::Exit& failure, const LastWords& words) {
  return failure.signal() == SIGKILL || failure.exit_code() == 128 + SIGKILL ||
         // How shells, PyTorch, MPI, srun and Python's pools tell of a child's.
         words.Mention({"killed", "sigkill", "signal 9", "oom-kill", "oom_kill",
                        "terminated abruptly"});
}

void SetScore(int64_t score) {
  if (const auto file = os::Open(kScoreFile, O_WRONLY); file.ok()) {
    os::WriteAll(file->get(), absl::StrCat(score), kScoreFile).IgnoreError();
  }
}

}  // namespace

OomWatch::OomWatch()
    : OomWatch(Read("/proc/self/cgroup"), Read("/proc/self/mountinfo")) {}

OomWatch::OomWatch(const std::string& membership, const std::string& mounts) {
  for (const std::string& folder :
       FoldersOf(MemoryMembership(membership), mounts)) {
    const std::optional<int64_t> kills = KillsIn(folder);
    if (!kills) continue;
    if (!own_) own_ = {folder, *kills};
    if (!limited_ && HasLimit(folder)) limited_ = {folder, *kills};
  }
  Tick(absl::ZeroDuration());
}

void OomWatch::Tick(absl::Duration now) {
  if (!own_ || has_strangers_ || now < next_look_) return;
  has_strangers_ = HasStrangers(own_->folder);
  next_look_ = now + kLookInterval;
}

bool OomWatch::Explains(const internal::Exit& failure,
                        const LastWords& words) const {
  const auto has_risen = [](const std::optional<Group>& group) {
    return group && KillsIn(group->folder).value_or(0) > group->kills;
  };
  if (ShowsAKill(failure, words)) return has_risen(own_) || has_risen(limited_);
  return own_ && has_risen(own_) && !has_strangers_ &&
         !HasStrangers(own_->folder);
}

ChildrenDieFirst::ChildrenDieFirst() : own_score_(ToInteger(Read(kScoreFile))) {
  if (!own_score_) return;
  const int64_t handicap =
      kTopScore * kHandicapBytes / os::ThisMachine().memory_bytes + 1;
  SetScore(std::min(kTopScore, *own_score_ + handicap));
}

ChildrenDieFirst::~ChildrenDieFirst() {
  if (own_score_) SetScore(*own_score_);
}

}  // namespace kriger::supervisor
