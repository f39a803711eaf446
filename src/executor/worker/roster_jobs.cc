// The Roster's side towards the jobs.

#include <sys/stat.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "executor/endings.h"
#include "executor/worker/roster.h"
#include "os/files.h"

namespace kriger::executor {
namespace {

bool HasEntries(const std::string& journal) {
  struct stat info;
  return stat(journal.c_str(), &info) == 0 && info.st_size > 0;
}

std::string OfPool(const Needs& needs) {
  return needs.pool.empty() ? "" : " of pool " + needs.pool;
}

}  // namespace

absl::Status Roster::Reserve(const internal::Launch& launch) {
  if (unplaced_.contains(launch.attempt_id())) return absl::OkStatus();
  const std::string& study = launch.placement().study_name();
  const Needs needs = Needs::Of(launch);
  // One waits, to say why and to be ready. More would be chosen on old results.
  const int64_t ahead = std::ranges::count_if(
      unplaced_, [&](const auto& attempt) { return attempt.second == study; });
  if (!HasRoomFor(needs, ahead)) {
    return absl::ResourceExhaustedError(WhyWaiting(needs));
  }
  unplaced_[launch.attempt_id()] = study;
  return absl::OkStatus();
}

bool Roster::HasRoomFor(const Needs& needs, int64_t count) const {
  for (const auto& [id, member] : members_) {
    if (count <= 0) break;
    if (!member.free.Fits(needs) || !member.takes_jobs() ||
        member.worker.pool() != needs.pool) {
      continue;
    }
    for (Room room = member.free; room.Fits(needs); room.Take(needs)) --count;
  }
  return count <= 0;
}

std::string Roster::WorkerFile(const Entry& entry) {
  return entry.post->job->folder.path() + "/worker";
}

void Roster::Hold(const JobPtr& job, absl::Duration now) {
  Entry& entry = entries_[job->id()];
  entry = {.post = std::make_shared<Post>(job, events_),
           .needs = Needs::Of(job->launch),
           .serial = ++serial_,
           .has_begun = HasEntries(job->folder.journal())};
  internal::Worker worker;
  if (worker.ParseFromString(os::ReadFile(WorkerFile(entry)).value_or("")) &&
      !worker.id().empty()) {
    Attach(entry, Enrol(worker, now));
  } else if (entry.has_begun) {
    entry.ending = MakeExit(internal::Exit::LOST,
                            "the server lost the record of its worker");
  } else {
    unplaced_[job->id()] = job->launch.placement().study_name();
    queue_[entry.serial] = &entry;
  }
}

void Roster::Submit(const std::string& attempt_id, absl::Duration now) {
  const auto found = entries_.find(attempt_id);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  if (!std::exchange(entry.is_submitted, true)) Dispatch(now);
}

void Roster::Dispatch(absl::Duration now) {
  std::set<const Member*> kept;
  for (auto next = queue_.begin(); next != queue_.end();) {
    Entry& entry = *next->second;
    // Submissions overtake each other, but trials start in their order.
    if (!entry.is_submitted) return;
    Member* const member = Choose(entry.needs, kept);
    if (member == nullptr ||
        !os::ReplaceFile(WorkerFile(entry), member->worker.SerializeAsString(),
                         os::Durability::kSurvivesKill)
             .ok()) {
      ++next;
      continue;
    }
    next = queue_.erase(next);
    unplaced_.erase(entry.post->job->id());
    entry.offered_at = now;
    Attach(entry, *member);
    Wake(*member);
    events_.state_changed(entry.post->job->id());
  }
}

// The one with the most free slots. If none has room, one that could have is
// `kept` from later jobs, or small ones would pass a large one for ever.
Roster::Member* Roster::Choose(const Needs& needs,
                               std::set<const Member*>& kept) {
  Member* best = nullptr;
  const Member* to_keep = nullptr;
  for (auto& [id, member] : members_) {
    if (member.free.slots() <= 0 || !member.takes_jobs() ||
        member.worker.pool() != needs.pool || kept.contains(&member)) {
      continue;
    }
    if (member.free.Fits(needs)) {
      if (best == nullptr || member.free.slots() > best->free.slots()) {
        best = &member;
      }
    } else if (to_keep == nullptr && member.whole.Fits(needs)) {
      to_keep = &member;
    }
  }
  if (best == nullptr && to_keep != nullptr) kept.insert(to_keep);
  return best;
}

void Roster::Attach(Entry& entry, Member& member) {
  entry.member = &member;
  entry.location = "worker " + member.worker.name();
  member.entries.push_back(&entry);
  Measure(member);
}

void Roster::Detach(Entry& entry) {
  Member* const member = std::exchange(entry.member, nullptr);
  if (member == nullptr) return;
  member->entries.remove(&entry);
  Measure(*member);
}

void Roster::Nudge(const std::string& attempt_id) {
  const auto found = entries_.find(attempt_id);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  entry.post->depot.Nudge();
  entry.is_nudged = true;
  if (entry.member != nullptr) Wake(*entry.member);
}

std::shared_ptr<Roster::Post> Roster::Find(
    const std::string& attempt_id) const {
  const auto found = entries_.find(attempt_id);
  return found == entries_.end() ? nullptr : found->second.post;
}

void Roster::Remove(const std::string& attempt_id, absl::Duration now) {
  unplaced_.erase(attempt_id);
  const auto found = entries_.find(attempt_id);
  if (found == entries_.end()) return;
  Member* const member = found->second.member;
  Detach(found->second);
  queue_.erase(found->second.serial);
  entries_.erase(found);
  Dispatch(now);
  if (member != nullptr) Wake(*member);
}

std::optional<JobState> Roster::StateOf(const std::string& attempt_id) const {
  const auto found = entries_.find(attempt_id);
  if (found == entries_.end()) return std::nullopt;
  const Entry& entry = found->second;
  JobState state{.location = entry.location};
  if (entry.ending || entry.post->job->has_exited) {
    state.phase = JobState::Phase::kEnded;
    state.ending = entry.ending.value_or(internal::Exit());
  } else if (entry.member != nullptr) {
    state.phase = JobState::Phase::kRunning;
    state.reason = entry.location + " is fetching its files";
  } else {
    state.reason = WhyWaiting(entry.needs);
  }
  return state;
}

std::string Roster::WhyNoneCan(const Needs& needs) const {
  bool has_others = false;
  // What every one of them lacks.
  std::optional<Needs> lacking;
  for (const auto& [id, member] : members_) {
    if (!member.is_present) continue;
    if (member.worker.pool() != needs.pool) {
      has_others = true;
    } else if (member.whole.Fits(needs)) {
      return "";
    } else {
      lacking = member.whole.Lacks(lacking.value_or(needs));
    }
  }
  if (!lacking) {
    return absl::StrCat(
        "no worker",
        has_others && needs.pool.empty() ? " without a pool" : OfPool(needs),
        " has joined");
  }
  return absl::StrCat("no worker", OfPool(needs), " has ",
                      lacking->Text().empty() ? needs.Text() : lacking->Text());
}

std::string Roster::WhyWaiting(const Needs& needs) const {
  if (std::string why = WhyNoneCan(needs); !why.empty()) return why;
  int64_t in_pool = 0;
  std::vector<const Member*> able;
  for (const auto& [id, member] : members_) {
    if (!member.is_present || member.worker.pool() != needs.pool) continue;
    ++in_pool;
    if (member.whole.Fits(needs)) able.push_back(&member);
  }
  const auto refusing = std::ranges::find_if(
      able, [](const Member* member) { return !member->refusal.empty(); });
  const Member& one = refusing == able.end() ? *able.front() : **refusing;
  std::string of_one =
      absl::StrCat("worker ", one.worker.name(), " ",
                   one.refusal.empty() ? "is busy" : one.refusal);
  if (able.size() == 1) return of_one;
  return absl::StrCat(
      "all ", able.size(), " workers", OfPool(needs),
      std::ssize(able) < in_pool ? " with " + needs.Text() : "", " are busy",
      one.refusal.empty() ? "" : " or take no trials: " + of_one);
}

}  // namespace kriger::executor
