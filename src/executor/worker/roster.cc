// The Roster's side towards the workers.

#include "executor/worker/roster.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/proto_time.h"
#include "executor/endings.h"
#include "executor/worker/terms.h"
#include "os/log.h"

namespace kriger::executor {
namespace {

// A worker that died while it waited must not hold a job up for a whole lease.
constexpr absl::Duration kPickUpLimit = absl::Seconds(10);

absl::Duration ExpiryOf(const internal::Worker& worker, absl::Duration now) {
  const absl::Duration lease = ToDuration(worker.lease());
  return now + lease + RenewalLimit(lease);
}

}  // namespace

Roster::Post::Post(JobPtr held, const EngineEvents& events)
    : job(std::move(held)),
      depot(job->launch, job->folder,
            [grew = events.journal_grew, id = job->id()] { grew(id); }) {}

Roster::Member& Roster::Enrol(const internal::Worker& worker,
                              absl::Duration now) {
  Member& member = members_[worker.id()];
  // Trials that were started under a longer lease keep it.
  const absl::Duration lease = ToDuration(member.worker.lease());
  member.worker = worker;
  if (!member.entries.empty() && lease > ToDuration(worker.lease())) {
    SetDuration(lease, member.worker.mutable_lease());
  }
  member.expires_at = ExpiryOf(member.worker, now);
  Measure(member);
  return member;
}

void Roster::CheckIn(const internal::CheckInRequest& request, Answer answer,
                     absl::Duration now) {
  const auto known = members_.find(request.worker().id());
  if (known != members_.end() && request.serial() < known->second.serial) {
    return answer(Assignments(known->second));
  }
  const bool is_new = known == members_.end() || !known->second.is_present;
  const bool has_changed =
      is_new || request.is_leaving() ||
      known->second.refusal != request.refusal() ||
      known->second.worker.slots() != request.worker().slots() ||
      known->second.worker.pool() != request.worker().pool();
  Member& member = Enrol(request.worker(), now);
  Wake(member);
  member.serial = request.serial();
  member.refusal = request.is_leaving() ? "has left" : request.refusal();
  member.is_present = !request.is_leaving();
  if (is_new || request.is_leaving()) {
    os::Log(absl::StrCat("worker ", member.worker.name(),
                         request.is_leaving() ? " has left" : " has joined"));
  }
  const size_t waiting = queue_.size();
  const bool has_news = Compare(member, request);
  member.answer = std::move(answer);
  member.answer_at = now + HoldTime(ToDuration(request.worker().lease()));
  if (has_changed || queue_.size() > waiting) {
    Dispatch(now);
    AnnounceQueue();
  }
  if (has_news || is_new || request.is_urgent()) {
    Wake(member);
  }
}

bool Roster::Compare(Member& member, const internal::CheckInRequest& request) {
  const std::set<std::string> held(request.attempt_ids().begin(),
                                   request.attempt_ids().end());
  bool has_news = false;
  for (Entry* entry : std::list(member.entries)) {
    if (held.contains(entry->post->job->id())) {
      has_news |= entry->is_nudged;
    } else if (entry->has_begun || !member.refusal.empty()) {
      TakeBack(*entry, "no longer has it");
    } else {
      has_news = true;
    }
  }
  return has_news;
}

internal::CheckInResponse Roster::Assignments(const Member& member) {
  internal::CheckInResponse response;
  for (const Entry* entry : member.entries) {
    const internal::Launch& launch = entry->post->job->launch;
    internal::Assignment& assignment = *response.add_assignments();
    assignment.set_attempt_id(launch.attempt_id());
    assignment.set_study_name(launch.placement().study_name());
    assignment.set_trial_id(launch.placement().trial_id());
    assignment.set_is_nudged(entry->is_nudged);
  }
  return response;
}

void Roster::Wake(Member& member) {
  if (!member.answer) return;
  std::exchange(member.answer, nullptr)(Assignments(member));
  for (Entry* entry : member.entries) entry->is_nudged = false;
}

void Roster::Measure(Member& member) {
  member.whole = Room(member.worker);
  member.free = member.whole;
  for (const Entry* entry : member.entries) member.free.Take(entry->needs);
}

std::shared_ptr<Roster::Post> Roster::Admit(
    const internal::WorkerRelayRequest& request, absl::Duration now) {
  const auto found = entries_.find(request.attempt_id());
  if (found == entries_.end()) return nullptr;
  Entry& entry = found->second;
  if (entry.member == nullptr ||
      entry.member->worker.id() != request.worker_id()) {
    return nullptr;
  }
  // A supervisor's lease counts from its start, which follows such a request.
  entry.member->expires_at = ExpiryOf(entry.member->worker, now);
  entry.offered_at.reset();
  const internal::RelayRequest& relayed = request.request();
  entry.has_begun |= !relayed.entries().empty() || !relayed.log().empty() ||
                     !relayed.files().empty();
  return entry.post;
}

void Roster::NoteComplete(const std::string& attempt_id, absl::Duration now) {
  const auto found = entries_.find(attempt_id);
  if (found == entries_.end() || found->second.ending) return;
  found->second.ending.emplace();
  Detach(found->second);
  Dispatch(now);
  events_.state_changed(attempt_id);
}

void Roster::TakeBack(Entry& entry, const std::string& why) {
  const std::string name = entry.member->worker.name();
  Detach(entry);
  if (entry.has_begun) {
    entry.ending =
        MakeExit(internal::Exit::LOST, absl::StrCat("worker ", name, " ", why));
  } else {
    unlink(WorkerFile(entry).c_str());
    entry.location.clear();
    entry.offered_at.reset();
    queue_[entry.serial] = &entry;
  }
  events_.state_changed(entry.post->job->id());
}

void Roster::Tick(absl::Duration now) {
  bool has_changed = false;
  for (auto& [id, member] : members_) {
    if (now >= member.answer_at) Wake(member);
    has_changed |= TakeBackOverdue(member, now);
  }
  std::erase_if(members_, [now](const auto& member) {
    return now >= member.second.expires_at && !member.second.answer;
  });
  // A full disk may have kept a job from its worker.
  Dispatch(now);
  if (has_changed) AnnounceQueue();
}

bool Roster::TakeBackOverdue(Member& member, absl::Duration now) {
  const bool has_expired = now >= member.expires_at;
  const auto is_overdue = [&](const Entry* entry) {
    return has_expired || now >= entry->offered_at.value_or(now) + kPickUpLimit;
  };
  if (!has_expired && std::ranges::none_of(member.entries, is_overdue)) {
    return false;
  }
  if (std::exchange(member.is_present, false)) {
    os::Log(absl::StrCat("worker ", member.worker.name(), " does not answer"));
  }
  for (Entry* entry : std::list(member.entries)) {
    if (is_overdue(entry)) TakeBack(*entry, "did not renew its lease");
  }
  return true;
}

void Roster::Excuse(absl::Duration pause) {
  for (auto& [id, member] : members_) member.expires_at += pause;
  for (auto& [id, entry] : entries_) {
    if (entry.offered_at) *entry.offered_at += pause;
  }
}

void Roster::AnswerAll() {
  for (auto& [id, member] : members_) Wake(member);
}

// One survey covers them all.
void Roster::AnnounceQueue() const {
  if (queue_.empty()) return;
  events_.state_changed(queue_.begin()->second->post->job->id());
}

}  // namespace kriger::executor
