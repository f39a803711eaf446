#ifndef KRIGER_EXECUTOR_WORKER_ROSTER_H_
#define KRIGER_EXECUTOR_WORKER_ROSTER_H_

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "executor/engine.h"
#include "executor/worker/room.h"
#include "kriger/internal/workers.pb.h"
#include "supervisor/relay/depot.h"

namespace kriger::executor {

// The workers, the queue, and who has which job. A job's worker is kept in its
// folder, and all else comes with the next check-in. Times are readings of
// os::Uptime. Not thread-safe.
class Roster {
 public:
  using Answer = std::function<void(const internal::CheckInResponse&)>;

  // A job with the near end of its relay.
  struct Post {
    Post(JobPtr held, const EngineEvents& events);

    const JobPtr job;
    supervisor::Depot depot;
  };

  explicit Roster(EngineEvents events) : events_(std::move(events)) {}

  // The workers' side: roster.cc.

  // Calls `answer` once, now or from a later call.
  void CheckIn(const internal::CheckInRequest& request, Answer answer,
               absl::Duration now);
  // Null unless the job is this worker's.
  std::shared_ptr<Post> Admit(const internal::WorkerRelayRequest& request,
                              absl::Duration now);
  // Its Exit has been stored.
  void NoteComplete(const std::string& attempt_id, absl::Duration now);
  // Does what has fallen due.
  void Tick(absl::Duration now);
  // The server has been unable to listen for this long.
  void Excuse(absl::Duration pause);
  void AnswerAll();
  bool is_empty() const { return members_.empty() && queue_.empty(); }

  // The jobs' side, as in Engine: roster_jobs.cc.

  absl::Status Reserve(const internal::Launch& launch);
  void Hold(const JobPtr& job, absl::Duration now);
  // It may be repeated.
  void Submit(const std::string& attempt_id, absl::Duration now);
  void Nudge(const std::string& attempt_id);
  std::optional<JobState> StateOf(const std::string& attempt_id) const;
  // Null if the job is not held.
  std::shared_ptr<Post> Find(const std::string& attempt_id) const;
  void Remove(const std::string& attempt_id, absl::Duration now);
  // Why no worker could ever take it as they are now; empty if one could.
  std::string WhyNoneCan(const Needs& needs) const;

 private:
  struct Member;

  struct Entry {
    std::shared_ptr<Post> post;
    Needs needs;
    int64_t serial = 0;
    bool is_submitted = false;
    Member* member = nullptr;
    std::string location;
    // Set until its worker has asked for it.
    std::optional<absl::Duration> offered_at;
    // Something of a supervisor's has arrived, so no other may be started.
    bool has_begun = false;
    bool is_nudged = false;
    std::optional<internal::Exit> ending;
  };

  struct Member {
    bool takes_jobs() const { return is_present && refusal.empty(); }

    internal::Worker worker;
    int64_t serial = 0;
    std::string refusal;
    // If not, it only has a lease on its jobs.
    bool is_present = false;
    absl::Duration expires_at;
    // In the order in which it got them.
    std::list<Entry*> entries;
    Room whole;
    Room free;
    // Set while a check-in waits for news.
    Answer answer;
    absl::Duration answer_at;
  };

  // roster.cc
  Member& Enrol(const internal::Worker& worker, absl::Duration now);
  // Takes back the jobs that it lacks. Whether there is news for it.
  bool Compare(Member& member, const internal::CheckInRequest& request);
  static internal::CheckInResponse Assignments(const Member& member);
  static void Wake(Member& member);
  static void Measure(Member& member);
  // Whether the worker has turned out to be absent.
  bool TakeBackOverdue(Member& member, absl::Duration now);
  void TakeBack(Entry& entry, const std::string& why);
  void AnnounceQueue() const;

  // roster_jobs.cc
  void Dispatch(absl::Duration now);
  Member* Choose(const Needs& needs, std::set<const Member*>& kept);
  static void Attach(Entry& entry, Member& member);
  static void Detach(Entry& entry);
  static std::string WorkerFile(const Entry& entry);
  bool HasRoomFor(const Needs& needs, int64_t count) const;
  std::string WhyWaiting(const Needs& needs) const;

  const EngineEvents events_;
  // By the worker's id.
  std::map<std::string, Member> members_;
  // By attempt id.
  std::map<std::string, Entry> entries_;
  // Those that wait for a worker, by their serials.
  std::map<int64_t, Entry*> queue_;
  int64_t serial_ = 0;
  // The studies of the attempts that are reserved or held, and have not had a
  // worker yet.
  std::map<std::string, std::string> unplaced_;
};

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_WORKER_ROSTER_H_
