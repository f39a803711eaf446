#include "supervisor/relay/mirror.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "os/paths.h"

namespace kriger::supervisor {
namespace {

using internal::FileEntry;

// A file that was open for longer when another went, such as a log, is not that
// one's replacement.
constexpr absl::Duration kReplacementLead = absl::Seconds(5);
// The longest that a removal waits for a file that may be its replacement.
constexpr absl::Duration kRemovalPatience = absl::Minutes(10);
// After this many spoilt batches in a row, the trial changes some file faster
// than it can even be copied, and that must not hold up the others.
constexpr int kStrictBatches = 3;
constexpr size_t kMaxProblems = 5;

std::string LedgerPath(const AttemptFolder& folder) {
  return folder.path() + "/ledger";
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
      copy_path_(folder.path() + "/batch-copy"),
      removes_(removes),
      ledger_(LedgerPath(folder)),
      watch_(LedgerPath(folder)) {}

void Mirror::Look(bool has_ended, absl::Duration now) {
  has_ended_ = has_ended;
  unreadable_.clear();
  const TrialScan scan = ScanTrial(launch_);
  for (const auto& [path, error] : scan.errors) {
    unreadable_.emplace(error.message());
  }
  if (removes_) NoteAbsences(scan, now);
  std::vector<TrialFile> changes;
  for (const auto& [path, file] : scan.files) {
    if (ledger_.Has(file.entry)) continue;
    const auto known = ledger_.entries().find(path);
    if (file.entry.kind() == FileEntry::FOLDER &&
        known != ledger_.entries().end() &&
        known->second.kind() == FileEntry::FOLDER) {
      afterwards_.push_back(file.entry);
    } else {
      changes.push_back(file);
    }
  }
  if (!has_ended) {
    changes = watch_.Sift(std::move(changes), now);
    if (watch_.IsSaving(now)) return;
  }
  PlanRemovals(now);
  if (!changes.empty()) BeginBatch(std::move(changes));
}

void Mirror::NoteAbsences(const TrialScan& scan, absl::Duration now) {
  const auto earlier = std::exchange(absences_, {});
  for (const auto& [path, entry] : ledger_.entries()) {
    if (scan.files.contains(path) || IsUnderAny(path, scan.errors)) continue;
    const auto known = earlier.find(path);
    absences_[path] = known == earlier.end() ? now : known->second;
  }
}

void Mirror::PlanRemovals(absl::Duration now) {
  const absl::Duration newest_unfinished = watch_.NewestUnfinished();
  for (const auto& [path, since] : absences_) {
    // One scan can miss a file that is being moved.
    const bool is_certain = since < now;
    const bool awaits_replacement =
        newest_unfinished > since - kReplacementLead &&
        now - since < kRemovalPatience;
    // A folder's contents go before it.
    if (has_ended_ || (is_certain && !awaits_replacement)) {
      afterwards_.emplace_front().set_path(path);
    }
  }
}

void Mirror::BeginBatch(std::vector<TrialFile> files) {
  Batch& batch =
      batch_.emplace(std::move(files), ledger_.version(), has_ended_);
  if (needs_copies_ && !has_ended_ &&
      !batch.Copy(copy_path_, spoilt_batches_ >= kStrictBatches).ok()) {
    DropSpoiltBatch();
  }
}

void Mirror::DropSpoiltBatch() {
  needs_copies_ = true;
  ++spoilt_batches_;
  afterwards_.clear();
  EndBatch();
}

void Mirror::EndBatch() {
  batch_.reset();
  watch_.ForgetFinished();
}

void Mirror::Offer(int64_t max_bytes, internal::RelayRequest& request) {
  if (batch_) {
    if (!batch_->Offer(max_bytes, request).ok()) DropSpoiltBatch();
    return;
  }
  for (const FileEntry& entry : afterwards_) {
    if (request.files_size() * kPieceOverhead > max_bytes) break;
    *request.add_files()->mutable_entry() = entry;
  }
}

void Mirror::Settle(const internal::RelayRequest& request,
                    const internal::RelayReply& reply) {
  for (const std::string& refusal : reply.refusals()) {
    if (refused_.size() < kMaxProblems) refused_.insert(refusal);
  }
  if (!batch_) {
    const auto end =
        afterwards_.begin() +
        std::clamp<int64_t>(reply.files_done(), 0, std::ssize(afterwards_));
    ledger_.Record({afterwards_.begin(), end}).IgnoreError();
    afterwards_.erase(afterwards_.begin(), end);
  } else if (batch_->Settle(request, reply)) {
    ledger_.Record(batch_->sent()).IgnoreError();
    unreadable_.insert(batch_->omissions().begin(), batch_->omissions().end());
    // What is to be removed may have been replaced by one of those.
    if (!has_ended_ && !batch_->omissions().empty()) afterwards_.clear();
    spoilt_batches_ = 0;
    EndBatch();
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
