#include "supervisor/relay/courier.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/environment.h"
#include "os/event_line.h"
#include "os/folder.h"
#include "supervisor/relay/file_entries.h"
#include "supervisor/relay/journal_tail.h"
#include "supervisor/relay/mirror.h"
#include "supervisor/replica_note.h"

namespace kriger::supervisor {
namespace {

using internal::Exit;
using internal::RelayReply;
using internal::RelayRequest;

// Between two looks at the log, and at what inotify may miss.
constexpr absl::Duration kTick = absl::Milliseconds(200);
// Between two tries at what the near end has not taken.
constexpr absl::Duration kRetryInterval = absl::Seconds(1);
constexpr absl::Duration kLeastLookInterval = absl::Seconds(1);
// A large folder is scanned for at most this share of the time.
constexpr double kScanShare = 0.05;
// Further rounds after the end try again what could not be read.
constexpr int kLastRounds = 3;

class Courier {
 public:
  Courier(Link& link, const AttemptFolder& folder, internal::Launch launch)
      : link_(link),
        folder_(folder),
        launch_(std::move(launch)),
        journal_(folder, launch_.attempt_id(), link.replica()) {
    if (Mirror::HasBegun(folder)) {
      mirror_.emplace(launch_, folder, link.replica() == 0);
    }
    mkdir(folder.notes().c_str(), 0700);
    watch_.Add(folder.path(), IN_MODIFY);
    watch_.Add(folder.notes(), IN_MOVED_TO);
    for (const std::string& name : os::ListFolder(HeardFolder())) {
      heard_.try_emplace(name);
    }
  }

  absl::StatusOr<Exit> Run() {
    RelayRequest greeting;
    AddNotes(greeting);
    ASSIGN_OR_RETURN(RelayReply reply, Ask(greeting));
    while (!reply.is_complete()) {
      RelayRequest request;
      const bool has_news = Prepare(request);
      if (!link_.TakeNudge() && !has_news &&
          os::Uptime() < asked_at_ + kHeartbeat) {
        Wait(kTick);
        continue;
      }
      ASSIGN_OR_RETURN(reply, Ask(request));
      if (mirror_ && ConcernsFiles(request)) mirror_->Settle(request, reply);
      if (!reply.is_complete() &&
          (request.is_finished() || !reply.trouble().empty())) {
        AwaitNudge(kRetryInterval);
      }
    }
    RETURN_IF_ERROR(journal_.Read());
    return FinalExit();
  }

 private:
  // Whether the near end would learn anything from the request.
  bool Prepare(RelayRequest& request) {
    // The end is noticed first, so that all that is read below is final. After
    // an error, such as a lack of descriptors, the next turn tries again.
    journal_.Read().IgnoreError();
    const std::optional<internal::JournalEntry>& last = journal_.last_entry();
    request.mutable_entries()->Assign(journal_.pending().begin(),
                                      journal_.pending().end());
    const bool has_all_log = AddLog(request);
    const bool has_new_notes = AddNotes(request);
    const bool has_all_files = !mirror_ || AddFiles(*mirror_, request);
    if (last && has_all_log && has_all_files) {
      request.set_is_finished(true);
      internal::JournalEntry& entry = *request.add_entries();
      *entry.mutable_time() = last->time();
      // After a power cut here, the near end may have more than the site.
      entry.set_sequence(std::max(journal_.sequence(), near_sequence_) + 1);
      *entry.mutable_exit() = FinalExit();
    }
    return has_new_notes || !request.entries().empty() ||
           !request.log().empty() || ConcernsFiles(request);
  }

  // Whether that is the rest of it.
  bool AddLog(RelayRequest& request) const {
    const auto limit = static_cast<size_t>(link_.portion_bytes());
    absl::StatusOr<std::string> log =
        os::ReadFile(launch_.log_path(), log_size_, limit);
    request.set_log_offset(log_size_);
    if (!log.ok()) return !absl::IsResourceExhausted(log.status());
    const bool is_rest = log->size() < limit;
    // Another replica's lines may come next.
    const size_t line_end = log->rfind('\n');
    if (!is_rest && line_end != std::string::npos) log->resize(line_end + 1);
    request.set_log(*std::move(log));
    return is_rest;
  }

  // Whether they differ from those that were sent last.
  bool AddNotes(RelayRequest& request) {
    bool has_news = false;
    for (auto& [name, contents] : folder_.ReadNotes()) {
      if (name == kLeaseNote || heard_.contains(name)) continue;
      const auto sent = sent_notes_.find(name);
      has_news |= sent == sent_notes_.end() || sent->second != contents;
      (*request.mutable_notes())[name] = std::move(contents);
    }
    return has_news;
  }

  // Whether the trial has ended, and the near end has all that it can get.
  bool AddFiles(Mirror& mirror, RelayRequest& request) {
    const bool has_ended = journal_.last_entry().has_value();
    const absl::Duration now = os::Uptime();
    if (has_ended && mirror.is_idle()) {
      if (last_rounds_ == kLastRounds ||
          (last_rounds_ > 0 && mirror.Problems().empty())) {
        return true;
      }
      ++last_rounds_;
      mirror.Look(/*has_ended=*/true, now);
    } else if (mirror.is_idle() && now >= next_look_) {
      mirror.Look(/*has_ended=*/false, now);
      next_look_ =
          now + std::max(kLeastLookInterval, (os::Uptime() - now) / kScanShare);
    }
    mirror.Offer(link_.portion_bytes(), request);
    return has_ended && mirror.is_idle() && AddFiles(mirror, request);
  }

  Exit FinalExit() const {
    Exit exit = journal_.last_entry().value_or(internal::JournalEntry()).exit();
    if (exit.cause() == Exit::STOPPED && stop_delays_.empty()) {
      exit.set_cause(Exit::PREEMPTED);
      exit.set_detail(ToUtf8(os::HostName()) + " gave it back");
    }
    const std::set<std::string> problems =
        mirror_ ? mirror_->Problems() : std::set<std::string>();
    if (!problems.empty()) {
      absl::StrAppend(exit.mutable_output_error(),
                      exit.output_error().empty() ? "" : "; ",
                      "not all of its files reached the server: ",
                      ToUtf8(absl::StrJoin(problems, "; ")));
    }
    return exit;
  }

  absl::StatusOr<RelayReply> Ask(RelayRequest& request) {
    ASSIGN_OR_RETURN(RelayReply reply, link_.Ask(request));
    asked_at_ = os::Uptime();
    near_sequence_ = reply.sequence();
    journal_.Acknowledge(reply.sequence());
    log_size_ = reply.log_size();
    for (const auto& [name, contents] : request.notes()) {
      if (reply.trouble().empty()) sent_notes_[name] = contents;
    }
    for (const auto& [name, contents] : reply.notes()) Hear(name, contents);
    for (const int64_t delay : reply.stop_delays_ms()) {
      if (!stop_delays_.contains(delay) && OrderStop(delay)) {
        stop_delays_.insert(delay);
      }
    }
    return reply;
  }

  // Has an empty file for each note that is another's, lest a later courier
  // send an old version back.
  std::string HeardFolder() const { return folder_.path() + "/heard"; }

  void Hear(const std::string& name, const std::string& contents) {
    // Its own comes back if it could not be read for the request.
    if (name == ReplicaNote::NameOf(link_.replica())) return;
    const auto known = heard_.find(name);
    if (known != heard_.end() && known->second == contents) return;
    if (known == heard_.end()) {
      mkdir(HeardFolder().c_str(), 0700);
      if (name.find('/') != std::string::npos ||
          !os::Open(absl::StrCat(HeardFolder(), "/", name), O_WRONLY | O_CREAT)
               .ok()) {
        return;
      }
    }
    const bool is_written = folder_.WriteNote(name, contents).ok();
    heard_[name] = is_written ? std::optional(contents) : std::nullopt;
  }

  bool OrderStop(int64_t delay_ms) const {
    if (folder_.OrderStop(absl::Milliseconds(delay_ms)).ok()) return true;
    // The disk has no room for even an empty file.
    const std::optional<Claim> claim =
        folder_.ReadClaim(link_.replica()).value_or(std::nullopt);
    const sigval value{.sival_int = static_cast<int>(std::clamp<int64_t>(
                           delay_ms, 0, std::numeric_limits<int>::max()))};
    return claim && claim->boot_id == os::BootId() &&
           os::IsRunning(claim->process) &&
           sigqueue(claim->process.pid, StopSignal(), value) == 0;
  }

  void Wait(absl::Duration limit) {
    std::array<pollfd, 2> events = {
        {{link_.nudge_fd(), POLLIN, 0}, {watch_.fd(), POLLIN, 0}}};
    poll(events.data(), events.size(), os::PollTimeout(limit));
    watch_.Read();
  }

  void AwaitNudge(absl::Duration limit) {
    pollfd event = {link_.nudge_fd(), POLLIN, 0};
    if (!link_.TakeNudge()) poll(&event, 1, os::PollTimeout(limit));
  }

  Link& link_;
  const AttemptFolder& folder_;
  const internal::Launch launch_;
  JournalTail journal_;
  std::optional<Mirror> mirror_;
  os::FolderWatch watch_;
  absl::Duration asked_at_;
  absl::Duration next_look_;
  int last_rounds_ = 0;
  // What the near end has.
  int64_t near_sequence_ = 0;
  int64_t log_size_ = 0;
  std::map<std::string, std::string> sent_notes_;
  // What has come from it. A note's contents are set once they are written.
  std::map<std::string, std::optional<std::string>> heard_;
  std::set<int64_t> stop_delays_;
};

}  // namespace

absl::StatusOr<Exit> Carry(Link& link, const AttemptFolder& folder) {
  ASSIGN_OR_RETURN(internal::Launch launch, folder.ReadLaunch());
  return Courier(link, folder, std::move(launch)).Run();
}

absl::Status GiveUp(Link& link, const Exit& exit) {
  RelayRequest request;
  ASSIGN_OR_RETURN(RelayReply reply, link.Ask(request));
  request.set_log_offset(reply.log_size());
  request.set_log(os::EventLine(exit.detail()));
  request.set_is_finished(true);
  internal::JournalEntry& entry = *request.add_entries();
  SetTime(absl::Now(), entry.mutable_time());
  *entry.mutable_exit() = exit;
  for (bool is_first = true; !reply.is_complete(); is_first = false) {
    if (!is_first) absl::SleepFor(kRetryInterval);
    entry.set_sequence(reply.sequence() + 1);
    ASSIGN_OR_RETURN(reply, link.Ask(request));
  }
  return absl::OkStatus();
}

}  // namespace kriger::supervisor
