// What the JobTracker's threads do.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "executor/endings.h"
#include "executor/engine_tools.h"
#include "executor/job_tracker.h"
#include "os/clock.h"
#include "os/log.h"
#include "os/process_table.h"

namespace kriger::executor {
namespace {

using internal::Exit;

constexpr absl::Duration kLongestPause = absl::Minutes(1);
// For an engine to explain an Exit that the journal has.
constexpr absl::Duration kAccountLimit = absl::Minutes(2);
// An attempt that can do no more ends after this long, though its job cannot be
// removed yet.
constexpr absl::Duration kRemovalLimit = absl::Seconds(10);
// A study can be stopped even if its cluster is gone for good.
constexpr absl::Duration kSilentStopLimit = absl::Minutes(2);

absl::Duration RetryTime(int failures) {
  return os::Uptime() +
         std::min(absl::Milliseconds(500) * (1 << std::min(failures, 10)),
                  kLongestPause);
}

// A killed server's `sbatch` runs on.
bool IsBeingSubmitted(const std::string& id) {
  const std::string marker = absl::StrCat(kSubmitsVariable, "=", id);
  return std::ranges::any_of(os::ListProcesses(), [&](const auto& process) {
    return os::HasEnvironmentEntry(process.id.pid, marker);
  });
}

template <typename Function>
auto Unlocked(std::unique_lock<std::mutex>& lock, const Function& function) {
  lock.unlock();
  auto result = function();
  lock.lock();
  return result;
}

}  // namespace

void JobTracker::Submit(Entry& entry, Lock& lock) {
  const absl::Status status = Unlocked(lock, [&] {
    if (const absl::Status marked = entry.files.MarkSubmitting();
        !marked.ok()) {
      return absl::UnavailableError(marked.message());
    }
    absl::Status submitted = engine_.Submit(entry.job);
    if (submitted.ok()) entry.files.MarkSubmitted();
    return submitted;
  });
  if (status.ok()) {
    Enter(Stage::kSubmitted, entry);
    entry.state.reason = "it has been submitted to " + engine_name_;
  } else if (absl::IsUnavailable(status) || absl::IsResourceExhausted(status) ||
             is_closing_) {
    Enter(Stage::kUnsure, entry);
    entry.retry_at = RetryTime(entry.is_hastened ? 0 : ++entry.failures);
    entry.state.reason = ToUtf8(status.message());
  } else {
    Settle(MakeExit(Exit::NOT_PREPARED, std::string(status.message())), entry);
  }
  notify_(entry.job->id());
}

// A job that has not begun gets no supervisor now, so none will read the order.
void JobTracker::Cancel(Entry& entry, Lock& lock) {
  entry.has_tried_cancel = true;
  if (entry.has_begun) return;
  const bool is_fenced = Unlocked(lock, [&] {
    return !entry.files.HasJournalBegun() &&
           !absl::IsAlreadyExists(
               entry.files.folder().TakeClaim({.boot_id = "none"}));
  });
  if (is_fenced) Settle(MakeExit(Exit::STOPPED, ""), entry);
}

void JobTracker::ReadExit(Entry& entry, Lock& lock) {
  const std::optional<Exit> exit =
      Unlocked(lock, [&] { return entry.files.FindExit(); });
  if (entry.ending) return;
  if (exit && !NeedsAccount(*exit)) return Settle(*exit, entry);
  entry.awaits_account = true;
  if (entry.stage != Stage::kSubmitted) Enter(Stage::kSubmitted, entry);
}

void JobTracker::Settle(Exit ending, Entry& entry) {
  if (entry.ending) return;
  entry.files.SaveEnding(ending);
  entry.ending = std::move(ending);
  entry.failures = 0;
  entry.retry_at = absl::ZeroDuration();
  Enter(Stage::kToRemove, entry);
  Wake();
}

void JobTracker::Remove(Entry& entry, Lock& lock) {
  const std::string& id = entry.job->id();
  const absl::Status status = Unlocked(lock, [&] {
    if (!entry.files.MayBeSubmitted()) return absl::OkStatus();
    if (!entry.files.IsSubmitted() && IsBeingSubmitted(id)) {
      return absl::UnavailableError("it is still being submitted");
    }
    return engine_.Remove(entry.job);
  });
  if (status.ok()) {
    Enter(Stage::kRemoved, entry);
  } else {
    if (entry.failures == 0 && !is_closing_) {
      os::Log(absl::StrCat("cannot remove ", JobName(entry.job->launch),
                           " yet: ", status.message()));
    }
    entry.retry_at = RetryTime(++entry.failures);
    // One that may still be running must not be run a second time.
    const bool is_harmless =
        entry.exited_at || !entry.has_begun || entry.stopped_at;
    if (!is_harmless || os::Uptime() < entry.stage_since + kRemovalLimit)
      return;
  }
  entry.is_over = true;
  if (!entry.is_dropped) return notify_(id);
  if (!status.ok()) return;
  entry.files.Remove().IgnoreError();
  entries_.erase(id);
}

void JobTracker::Survey(const std::string& name, Lock& lock) {
  Cluster& cluster = clusters_[name];
  cluster.is_busy = true;
  std::vector<EntryPtr> entries;
  std::vector<JobPtr> jobs;
  std::vector<EntryPtr> unsure;
  const absl::Duration now = os::Uptime();
  for (const auto& [id, entry] : entries_) {
    const bool is_unsure = entry->stage == Stage::kUnsure;
    if (entry->cluster != name ||
        !(is_unsure ? entry->retry_at <= now
                    : entry->stage == Stage::kSubmitted)) {
      continue;
    }
    if (is_unsure) unsure.push_back(entry);
    entry->is_hastened = false;
    entries.push_back(entry);
    jobs.push_back(entry->job);
  }
  lock.unlock();
  // Asked first: a submission that ends during the survey may not show in it.
  std::erase_if(unsure, [](const EntryPtr& entry) {
    return !IsBeingSubmitted(entry->job->id());
  });
  const absl::StatusOr<JobStates> states = engine_.Survey(jobs);
  std::vector<std::pair<absl::Duration, absl::Duration>> intervals;
  intervals.reserve(jobs.size());
  for (const JobPtr& job : jobs) {
    intervals.emplace_back(engine_.SurveyInterval(*job, false),
                           engine_.SurveyInterval(*job, true));
  }
  lock.lock();
  if (!states.ok()) {
    NoteSilence(entries, cluster, states.status());
  } else if (std::exchange(cluster.silent_since, std::nullopt)) {
    os::Log(engine_name_ + " answers again");
    for (const JobPtr& job : jobs) notify_(job->id());
  }
  for (size_t i = 0; states.ok() && !is_closing_ && i < entries.size(); ++i) {
    Entry& entry = *entries[i];
    std::tie(entry.calm_interval, entry.urgent_interval) = intervals[i];
    if (const auto found = states->find(jobs[i]->id());
        found != states->end()) {
      Review(entry, &found->second, lock);
    } else if (std::ranges::count(unsure, entries[i]) == 0) {
      Review(entry, nullptr, lock);
    }
  }
  cluster.surveyed_at = os::Uptime();
  cluster.is_busy = false;
}

// `state` is null if the engine does not know the job.
void JobTracker::Review(Entry& entry, const JobState* state, Lock& lock) {
  if (entry.ending) return;
  if (entry.stage == Stage::kUnsure) {
    const bool has_run =
        entry.files.HasJournalBegun() ||
        entry.files.folder().ReadClaim().value_or(std::nullopt);
    if (state == nullptr && !has_run) return Enter(Stage::kToSubmit, entry);
    entry.files.MarkSubmitted();
    Enter(Stage::kSubmitted, entry);
  }
  Exit account = MakeExit(Exit::ENDED, "");
  if (state != nullptr) {
    const bool has_news = state->location != entry.state.location ||
                          state->reason != entry.state.reason;
    entry.state = *state;
    if (has_news) notify_(entry.job->id());
    if (state->phase == JobState::Phase::kEnded) {
      account = state->ending;
    } else if (!entry.exited_at ||
               os::Uptime() < *entry.exited_at + kAccountLimit) {
      return;
    }
  }
  const std::optional<Exit> recorded =
      Unlocked(lock, [&] { return entry.files.FindExit(); });
  if (!recorded && state == nullptr) {
    account = MakeExit(Exit::LOST, "its job has vanished from " + engine_name_);
  }
  Settle(Reconcile(recorded, account), entry);
}

void JobTracker::NoteSilence(const std::vector<EntryPtr>& entries,
                             Cluster& cluster, const absl::Status& status) {
  if (is_closing_) return;
  const absl::Duration now = os::Uptime();
  if (!cluster.silent_since) {
    cluster.silent_since = now;
    cluster.complaint = ToUtf8(status.message());
    os::Log(
        absl::StrCat(engine_name_, " does not answer: ", cluster.complaint));
    for (const EntryPtr& entry : entries) notify_(entry->job->id());
  }
  for (const EntryPtr& entry : entries) {
    if (entry->stopped_at &&
        now > std::max(*entry->stopped_at, *cluster.silent_since) +
                  kSilentStopLimit) {
      Settle(MakeExit(Exit::LOST, engine_name_ + " does not answer"), *entry);
    }
  }
}

}  // namespace kriger::executor
