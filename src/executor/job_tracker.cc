// What the JobTracker knows, and which of its tasks is due.

#include "executor/job_tracker.h"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "os/clock.h"

namespace kriger::executor {
namespace {

// The other threads are left for surveys, which slow submissions must not hold
// up.
constexpr int kMaxJobTasks = 6;
constexpr size_t kMaxThreads = 10;
// What keeps a new job from starting should show within seconds.
constexpr absl::Duration kYouth = absl::Seconds(10);

}  // namespace

JobTracker::JobTracker(Engine& engine, Notify notify)
    : engine_(engine),
      engine_name_(engine.traits().name),
      notify_(std::move(notify)) {}

JobTracker::~JobTracker() {
  {
    const Lock lock(mutex_);
    is_closing_ = true;
    changed_.notify_all();
  }
  engine_.Disconnect();
  for (std::thread& thread : threads_) thread.join();
}

void JobTracker::Add(internal::Launch launch, const JobFiles& files) {
  const auto job = std::make_shared<Job>(std::move(launch), files.folder());
  engine_.Hold(job);
  const auto entry = std::make_shared<Entry>(
      Entry{.job = job,
            .files = files,
            .cluster = engine_.ClusterOf(*job),
            .calm_interval = engine_.SurveyInterval(*job, false),
            .urgent_interval = engine_.SurveyInterval(*job, true),
            .has_begun = files.HasJournalBegun(),
            .ending = files.ReadEnding()});
  entry->state.reason = "it is being submitted to " + engine_name_;
  if (entry->ending) {
    Enter(Stage::kToRemove, *entry);
  } else if (files.IsSubmitted() || entry->has_begun) {
    Enter(Stage::kSubmitted, *entry);
  } else {
    Enter(files.MayBeSubmitted() ? Stage::kUnsure : Stage::kToSubmit, *entry);
  }
  const Lock lock(mutex_);
  entry->serial = ++serial_;
  entries_[job->id()] = entry;
  clusters_.try_emplace(entry->cluster);
  Wake();
}

std::optional<JobTracker::View> JobTracker::Find(const std::string& id) {
  const Lock lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end() || found->second->is_dropped) return std::nullopt;
  const Entry& entry = *found->second;
  View view{.job = entry.job, .location = entry.state.location};
  if (entry.is_over) view.ending = entry.ending;
  if (entry.has_begun) return view;
  const Cluster& cluster = clusters_[entry.cluster];
  if (cluster.silent_since) {
    view.waits_for =
        absl::StrCat(engine_name_, " does not answer: ", cluster.complaint);
  } else {
    view.waits_for =
        entry.state.reason.empty() ? "it is starting" : entry.state.reason;
  }
  return view;
}

std::vector<std::string> JobTracker::Ids() {
  const Lock lock(mutex_);
  std::vector<std::string> ids;
  for (const auto& [id, entry] : entries_) {
    if (!entry->is_dropped) ids.push_back(id);
  }
  return ids;
}

void JobTracker::NoteJournal(const std::string& id, bool is_complete) {
  const Lock lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end()) return;
  Entry& entry = *found->second;
  entry.has_begun = true;
  if (!is_complete || entry.exited_at) return;
  entry.exited_at = os::Uptime();
  entry.job->has_exited = true;
  Wake();
}

void JobTracker::NoteStop(const std::string& id) {
  const Lock lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end() || found->second->stopped_at) return;
  found->second->stopped_at = os::Uptime();
  Wake();
}

void JobTracker::Hasten(const std::string& id) {
  const Lock lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end()) return;
  Entry& entry = *found->second;
  // What kept it from being submitted may be over, such as a pull.
  if (entry.stage == Stage::kUnsure) entry.retry_at = absl::ZeroDuration();
  if (!std::exchange(entry.is_hastened, true)) Wake();
}

absl::Status JobTracker::Drop(const std::string& id) {
  Lock lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end()) return absl::OkStatus();
  const EntryPtr entry = found->second;
  if (!entry->is_over) {
    return absl::FailedPreconditionError(
        absl::StrCat("attempt ", id, " is still running"));
  }
  entry->is_dropped = true;
  if (entry->stage != Stage::kRemoved) return absl::OkStatus();
  entries_.erase(found);
  lock.unlock();
  return entry->files.Remove();
}

void JobTracker::Wake() {
  if (idle_threads_ > 0) {
    changed_.notify_one();
  } else if (threads_.size() < kMaxThreads && !is_closing_) {
    ++idle_threads_;
    threads_.emplace_back(&JobTracker::Work, this);
  }
}

void JobTracker::Work() {
  pthread_setname_np(pthread_self(), "kriger-engine");
  Lock lock(mutex_);
  while (!is_closing_) {
    absl::Duration next = absl::InfiniteDuration();
    if (const Task task = TakeTask(next)) {
      --idle_threads_;
      // Another takes over the watch, and any other task that is due.
      Wake();
      task(lock);
      ++idle_threads_;
    } else if (next == absl::InfiniteDuration()) {
      changed_.wait(lock);
    } else {
      changed_.wait_for(lock, absl::ToChronoNanoseconds(next - os::Uptime()));
    }
  }
}

JobTracker::Task JobTracker::TakeTask(absl::Duration& next) {
  const absl::Duration now = os::Uptime();
  Task task = TakeSurvey(now, next);
  return task ? task : TakeJobTask(now, next);
}

JobTracker::Task JobTracker::TakeJobTask(absl::Duration now,
                                         absl::Duration& next) {
  using Step = void (JobTracker::*)(Entry&, Lock&);
  const auto step_for = [&](const Entry& entry) -> Step {
    if (entry.is_busy || entry.stage == Stage::kRemoved) return nullptr;
    if (!entry.ending && entry.exited_at && !entry.awaits_account) {
      return &JobTracker::ReadExit;
    }
    if (!entry.ending && entry.stopped_at && !entry.has_tried_cancel) {
      return &JobTracker::Cancel;
    }
    if (entry.stage != Stage::kToSubmit && entry.stage != Stage::kToRemove) {
      return nullptr;
    }
    if (entry.retry_at > now) {
      next = std::min(next, entry.retry_at);
      return nullptr;
    }
    return entry.ending ? &JobTracker::Remove : &JobTracker::Submit;
  };
  if (job_tasks_ >= kMaxJobTasks) return nullptr;
  EntryPtr oldest;
  Step step = nullptr;
  for (const auto& [id, entry] : entries_) {
    if (oldest != nullptr && oldest->serial < entry->serial) continue;
    if (const Step due = step_for(*entry)) {
      oldest = entry;
      step = due;
    }
  }
  if (oldest == nullptr) return nullptr;
  return [this, oldest, step](Lock& lock) {
    oldest->is_busy = true;
    ++job_tasks_;
    (this->*step)(*oldest, lock);
    --job_tasks_;
    oldest->is_busy = false;
  };
}

absl::Duration JobTracker::SurveyDue(const Entry& entry, const Cluster& cluster,
                                     absl::Duration now) {
  if (entry.stage == Stage::kUnsure) {
    return std::max(entry.retry_at,
                    cluster.surveyed_at + entry.urgent_interval);
  }
  if (entry.stage != Stage::kSubmitted) return absl::InfiniteDuration();
  if (entry.is_hastened) return now;
  const bool is_urgent = entry.awaits_account ||
                         (!entry.has_begun && now < entry.stage_since + kYouth);
  return cluster.surveyed_at +
         (is_urgent ? entry.urgent_interval : entry.calm_interval);
}

JobTracker::Task JobTracker::TakeSurvey(absl::Duration now,
                                        absl::Duration& next) {
  for (const auto& [id, entry] : entries_) {
    const Cluster& cluster = clusters_[entry->cluster];
    if (cluster.is_busy || entry->is_busy) continue;
    const absl::Duration due = SurveyDue(*entry, cluster, now);
    if (due <= now) {
      return [this, name = entry->cluster](Lock& lock) { Survey(name, lock); };
    }
    next = std::min(next, due);
  }
  return nullptr;
}

void JobTracker::Enter(Stage stage, Entry& entry) {
  entry.stage = stage;
  entry.stage_since = os::Uptime();
}

}  // namespace kriger::executor
