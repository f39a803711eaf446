#include "supervisor/relay/mirror.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/paths.h"
#include "os/spawn.h"

namespace kriger::supervisor {
namespace {

using internal::FileEntry;

// A writer may close a file and open it again.
constexpr absl::Duration kQuietTime = absl::Seconds(1);
// Where that is the only sign of a writer.
constexpr absl::Duration kLongQuietTime = absl::Seconds(5);
// The longest that a removal waits for a file that may be its replacement.
constexpr absl::Duration kRemovalPatience = absl::Minutes(10);
constexpr size_t kMaxProblems = 5;

std::string LedgerPath(const AttemptFolder& folder) {
  return folder.path() + "/ledger";
}

// The kernel grants a read lease only on a file that nobody can write. Sets
// errno.
bool TryLease(int fd) {
  // A writer that comes meanwhile raises this, which is ignored by default.
  fcntl(fd, F_SETSIG, SIGURG);
  if (fcntl(fd, F_SETLEASE, F_RDLCK) != 0) return false;
  fcntl(fd, F_SETLEASE, F_UNLCK);
  return true;
}

bool GrantsLeases(const std::string& closed_file) {
  const absl::StatusOr<os::Descriptor> file = os::Open(closed_file, O_RDONLY);
  return file.ok() && TryLease(file->get());
}

// Whether the file's times could stay as they are after another write.
bool IsFresh(const FileEntry& entry) {
  const bool has_whole_seconds = entry.modify_time() % 1'000'000'000 == 0;
  return absl::AbsDuration(absl::Now() -
                           absl::FromUnixNanos(entry.modify_time())) <
         (has_whole_seconds ? absl::Seconds(2) : absl::Milliseconds(20));
}

bool IsUnderAny(const std::string& path, const WalkErrors& folders) {
  return std::ranges::any_of(folders, [&path](const auto& folder) {
    return folder.first.empty() || os::IsWithin(path, folder.first);
  });
}

}  // namespace

absl::Status Mirror::Begin(const internal::Launch& launch,
                           const AttemptFolder& folder) {
  unlink(LedgerPath(folder).c_str());
  std::vector<FileEntry> entries;
  for (auto& [path, file] : ScanTrial(launch).files) {
    entries.push_back(std::move(file.entry));
  }
  return Ledger(LedgerPath(folder)).Record(entries);
}

bool Mirror::HasBegun(const AttemptFolder& folder) {
  return os::Exists(LedgerPath(folder));
}

Mirror::Mirror(const internal::Launch& launch, const AttemptFolder& folder,
               bool removes)
    : launch_(launch),
      removes_(removes),
      ledger_(LedgerPath(folder)),
      shows_writers_(GrantsLeases(LedgerPath(folder))) {}

void Mirror::Look(bool has_ended) {
  has_ended_ = has_ended;
  ++round_;
  changes_.clear();
  unreadable_.clear();
  unsettled_before_ = std::exchange(unsettled_, {});
  newest_unsettled_ = 0;
  const TrialScan scan = ScanTrial(launch_);
  for (const auto& [path, error] : scan.errors) {
    unreadable_.emplace(error.message());
  }
  for (const auto& [path, file] : scan.files) {
    if (ledger_.Has(file.entry)) continue;
    if (SeemsFinished(file)) {
      changes_.push_back({.file = file});
    } else {
      LeaveOut(file.entry);
    }
  }
  std::ranges::stable_sort(changes_, {}, [](const Change& change) {
    return change.file.entry.kind() == FileEntry::FOLDER
               ? absl::InfinitePast()
               : change.file.change_time;
  });
  FindNewFolders();
  if (removes_) FindRemovals(scan);
}

void Mirror::FindNewFolders() {
  new_folders_.clear();
  std::set<std::string> folders;
  for (const Change& change : changes_) {
    const FileEntry& entry = change.file.entry;
    if (entry.kind() == FileEntry::FOLDER &&
        !ledger_.entries().contains(entry.path())) {
      folders.insert(entry.path());
    }
  }
  for (Change& change : changes_) {
    const std::string& path = change.file.entry.path();
    for (size_t end = path.find('/'); end != std::string::npos;
         end = path.find('/', end + 1)) {
      if (!folders.contains(path.substr(0, end))) continue;
      change.new_folder = path.substr(0, end);
      ++new_folders_[change.new_folder];
      break;
    }
  }
}

void Mirror::ListUnfinishedFolders(internal::RelayRequest& request) const {
  std::map<std::string, int64_t> left = new_folders_;
  for (int i = 0; i < request.files_size(); ++i) {
    const internal::FilePiece& piece = request.files(i);
    if (piece.offset() + std::ssize(piece.content()) == piece.entry().size()) {
      --left[changes_[i].new_folder];
    }
  }
  for (const auto& [folder, count] : left) {
    if (count > 0) request.add_unfinished_folders(folder);
  }
}

void Mirror::Drop(const std::deque<Change>::iterator& change) {
  const auto folder = new_folders_.find(change->new_folder);
  if (folder != new_folders_.end() && --folder->second == 0) {
    new_folders_.erase(folder);
  }
  changes_.erase(change);
}

bool Mirror::SeemsFinished(const TrialFile& file) const {
  if (has_ended_) return true;
  const FileEntry& now = file.entry;
  // Links and folders wait too, so that they do not overtake their files.
  if (absl::AbsDuration(absl::Now() - file.change_time) >=
      (shows_writers_ ? kQuietTime : kLongQuietTime)) {
    return true;
  }
  // One that is written anew all the time is never quiet, but does not grow.
  const auto before = unsettled_before_.find(now.path());
  if (before == unsettled_before_.end()) return false;
  const FileEntry& then = before->second.entry;
  return now.kind() != FileEntry::REGULAR ||
         (shows_writers_ &&
          (now.inode() != then.inode() || now.size() <= then.size()));
}

void Mirror::LeaveOut(const FileEntry& entry) {
  const auto before = unsettled_before_.find(entry.path());
  const int64_t since =
      before == unsettled_before_.end() ? round_ : before->second.round;
  unsettled_[entry.path()] = {.round = since, .entry = entry};
  newest_unsettled_ = std::max(newest_unsettled_, since);
}

void Mirror::FindRemovals(const TrialScan& scan) {
  std::map<std::string, Absence> absences;
  // A folder's contents go before it.
  for (auto known = ledger_.entries().rbegin();
       known != ledger_.entries().rend(); ++known) {
    const std::string& path = known->first;
    if (scan.files.contains(path) || IsUnderAny(path, scan.errors)) continue;
    const auto before = absences_.find(path);
    absences[path] = before == absences_.end()
                         ? Absence{.round = round_, .since = os::Uptime()}
                         : before->second;
    changes_.emplace_back().file.entry.set_path(path);
  }
  absences_ = std::move(absences);
}

bool Mirror::MayRemove(const std::string& path) const {
  if (has_ended_) return true;
  const Absence& absence = absences_.at(path);
  // One scan can miss a file that is being moved.
  if (absence.round == round_) return false;
  // A file that has been open for long, such as a log, replaces nothing.
  return newest_unsettled_ == 0 || newest_unsettled_ + 1 < absence.round ||
         os::Uptime() - absence.since > kRemovalPatience;
}

void Mirror::Offer(int64_t max_bytes, internal::RelayRequest& request) {
  while (max_bytes > 0 && request.files_size() < std::ssize(changes_)) {
    const auto change = changes_.begin() + request.files_size();
    const FileEntry& entry = change->file.entry;
    internal::FilePiece piece;
    const absl::Status read = ReadPiece(*change, max_bytes, piece);
    if (!read.ok()) {
      LeaveOut(entry);
      unreadable_.emplace(read.message());
    }
    if (!read.ok() ||
        (entry.kind() == FileEntry::ABSENT && !MayRemove(entry.path()))) {
      Drop(change);
      continue;
    }
    max_bytes -= std::ssize(piece.content()) + kPieceOverhead;
    *request.add_files() = std::move(piece);
  }
  ListUnfinishedFolders(request);
}

absl::Status Mirror::ReadPiece(Change& change, int64_t max_bytes,
                               internal::FilePiece& piece) const {
  FileEntry& entry = change.file.entry;
  if (entry.kind() == FileEntry::REGULAR) {
    if (!change.open.valid()) {
      ASSIGN_OR_RETURN(change.open, OpenEntry(change.file.source, entry));
      change.offset = 0;
      change.is_fresh = !has_ended_ && IsFresh(entry);
      if (!has_ended_ && shows_writers_ && !TryLease(change.open.get()) &&
          errno == EAGAIN) {
        return absl::AbortedError(ToUtf8(entry.path()) + " is being written");
      }
    }
    ASSIGN_OR_RETURN(
        *piece.mutable_content(),
        ReadContent(change.open.get(), entry, change.offset, max_bytes));
    piece.set_offset(change.offset);
    if (std::ssize(piece.content()) == entry.size()) change.open.Close();
  }
  *piece.mutable_entry() = entry;
  return absl::OkStatus();
}

void Mirror::Settle(const internal::RelayReply& reply) {
  std::vector<FileEntry> done;
  while (std::ssize(done) < reply.files_done() && !changes_.empty()) {
    done.push_back(std::move(changes_.front().file.entry));
    if (changes_.front().is_fresh) done.back().clear_inode();
    Drop(changes_.begin());
  }
  if (!changes_.empty()) changes_.front().offset = reply.bytes_done();
  if (!done.empty()) ledger_.Record(done).IgnoreError();
  for (const std::string& refusal : reply.refusals()) {
    if (refused_.size() < kMaxProblems) refused_.insert(refusal);
  }
}

std::set<std::string> Mirror::Problems() const {
  std::set<std::string> problems = refused_;
  for (const std::string& problem : unreadable_) {
    if (problems.size() < kMaxProblems) problems.insert(problem);
  }
  return problems;
}

}  // namespace kriger::supervisor
