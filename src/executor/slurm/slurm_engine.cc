#include "executor/slurm/slurm_engine.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "executor/container/options.h"
#include "executor/endings.h"
#include "executor/job_files.h"
#include "executor/slurm/batch_script.h"
#include "executor/slurm/queue.h"
#include "executor/slurm/request.h"
#include "executor/slurm/sbatch.h"
#include "supervisor/replica_note.h"

namespace kriger::executor {
namespace {

using internal::Exit;
using internal::Launch;

constexpr absl::Duration kDefaultPollInterval = absl::Seconds(30);
// How much sooner an urgent query comes.
constexpr int kUrgency = 6;
constexpr int64_t kOutputBytes = 4096;

Traces TracesOf(const Job& job) {
  const std::string path = BatchOutputOf(job);
  // Opening it makes an NFS client look at its size again.
  Traces traces{
      .script_has_started = absl::StrContains(
          os::ReadFile(path, 0, kOutputBytes).value_or(""), kGreeting),
      .journal_has_begun = HasJournalBegun(job.folder)};
  struct stat file = {};
  if (stat(path.c_str(), &file) == 0) {
    const int64_t start = std::max<int64_t>(file.st_size - kOutputBytes, 0);
    traces.output = absl::StrReplaceAll(os::ReadFile(path, start).value_or(""),
                                        {{kGreeting, ""}});
  }
  return traces;
}

// The chief waits only so long for the others.
bool HaveAllEnded(const Job& job) {
  using supervisor::ReplicaNote;
  for (int replica = 1; replica < SupervisorCount(job.launch); ++replica) {
    const auto note = ReplicaNote::Parse(
        os::ReadFile(job.folder.note(ReplicaNote::NameOf(replica)))
            .value_or(""));
    if (!note || note->phase != ReplicaNote::Phase::kEnded) return false;
  }
  return job.has_exited;
}

std::string Location(const QueueRow& row) {
  return absl::StrCat("job ", row.id, row.nodes.empty() ? "" : " on ",
                      row.nodes);
}

JobState StateOfLiveJob(const QueueRow& row) {
  JobState state{.location = Location(row)};
  if (IsStuck(row)) {
    state.phase = JobState::Phase::kEnded;
    state.ending =
        MakeExit(Exit::NOT_PREPARED,
                 absl::StrCat("Slurm would never start the job: ", row.reason,
                              absl::StrContains(row.reason, "Time") ||
                                      absl::StrContains(row.reason, "Wall")
                                  ? "; lower job.executor.timeLimit"
                                  : ""));
  } else if (row.state == "PENDING") {
    state.reason = absl::StrCat("job ", row.id, " is pending in Slurm",
                                row.reason == "None" ? "" : ": " + row.reason);
  } else {
    state.phase = JobState::Phase::kRunning;
    state.reason = absl::StrCat(Location(row), " is starting");
  }
  return state;
}

class SlurmEngine final : public Engine {
 public:
  SlurmEngine(std::string supervisor, std::string cache)
      : supervisor_(std::move(supervisor)), cache_(std::move(cache)) {}

  Traits traits() const override {
    return {.name = "Slurm", .journals = Traits::Journals::kWrittenElsewhere};
  }

  void Connect(EngineEvents events) override { pulls_.Connect(events); }

  void Disconnect() override {
    runner_.CutShort();
    pulls_.Close();
  }

  absl::StatusOr<Launch> Admit(Launch launch) override {
    if (launch.is_in_image()) IntroduceUser(launch);
    return launch;
  }

  void Forget(const std::string& id) override {
    const std::lock_guard lock(mutex_);
    job_ids_.erase(id);
    locations_.erase(id);
  }

  std::string Locate(const Job& job) override {
    std::unique_lock lock(mutex_);
    if (locations_.contains(job.id())) return locations_[job.id()];
    lock.unlock();
    const std::string location =
        os::ReadFile(LocationFileOf(job), 0, kOutputBytes).value_or("");
    lock.lock();
    return locations_[job.id()] = location;
  }

  std::string ClusterOf(const Job& job) const override {
    os::Environment environment = job.environment();
    return absl::StrCat(
        environment["SLURM_CONF"], "\n", environment["SLURM_CONF_SERVER"], "\n",
        os::FindProgram("squeue", environment, "/").value_or(""));
  }

  absl::Duration SurveyInterval(const Job& job, bool is_urgent) const override {
    const absl::Duration calm = job.spec().has_poll_interval()
                                    ? ToDuration(job.spec().poll_interval())
                                    : kDefaultPollInterval;
    if (!is_urgent) return calm;
    return std::max(calm / kUrgency, std::min(calm, absl::Seconds(1)));
  }

  absl::StatusOr<Words> Check(const Launch& launch) override {
    ASSIGN_OR_RETURN(Words warnings, RehearseSubmission(runner_, launch));
    ASSIGN_OR_RETURN(const std::vector<Pull> pulls, PullsFor(launch));
    for (const Pull& pull : pulls) RETURN_IF_ERROR(pulls_.ForCheck(pull));
    return warnings;
  }

  absl::Status Submit(const JobPtr& job) override {
    ASSIGN_OR_RETURN(const std::vector<Pull> pulls, PullsFor(job->launch));
    for (const Pull& pull : pulls) {
      RETURN_IF_ERROR(pulls_.ForAttempt(pull, job->id()));
    }
    ASSIGN_OR_RETURN(const std::string supervisor,
                     StableSupervisor(supervisor_, cache_));
    ASSIGN_OR_RETURN(const std::string script,
                     BatchScript(*job, supervisor, images_));
    ASSIGN_OR_RETURN(const int64_t id, SubmitScript(runner_, *job, script));
    const std::lock_guard lock(mutex_);
    if (id > 0) job_ids_[job->id()] = id;
    return absl::OkStatus();
  }

  absl::StatusOr<JobStates> Survey(const std::vector<JobPtr>& jobs) override {
    JobStates states;
    if (jobs.empty()) return states;
    ASSIGN_OR_RETURN(const std::string listing,
                     Ask(jobs[0]->launch, SqueueArguments()));
    const Queue queue = ParseQueue(listing);
    for (const JobPtr& job : jobs) {
      if (!DoNodesWork(*job) && HasJournalBegun(job->folder)) {
        NoteThatNodesWork(*job);
      }
    }
    for (const JobPtr& job : jobs) {
      if (const auto rows = queue.find(JobName(job->launch));
          rows != queue.end()) {
        states[job->id()] = StateOf(*job, rows->second);
      } else {
        Forget(job->id());
      }
    }
    return states;
  }

  absl::Status Remove(const JobPtr& job) override {
    // It is ending by itself, and would otherwise be recorded as cancelled.
    if (HaveAllEnded(*job)) {
      NoteThatNodesWork(*job);
      return absl::OkStatus();
    }
    // With a name, scancel first fetches all the cluster's jobs.
    Words arguments = {"scancel", absl::StrCat("--user=", getuid()),
                       "--name=" + JobName(job->launch)};
    {
      const std::lock_guard lock(mutex_);
      if (const auto id = job_ids_.find(job->id()); id != job_ids_.end()) {
        if (id->second == kEnded) return absl::OkStatus();
        arguments = {"scancel", absl::StrCat(id->second)};
        // If that fails, the next try goes by the name.
        job_ids_.erase(id);
      }
    }
    return Ask(job->launch, arguments).status();
  }

 private:
  static constexpr int64_t kEnded = 0;

  absl::StatusOr<std::string> Ask(const Launch& launch, Words arguments) const {
    ASSIGN_OR_RETURN(
        ProgramResult result,
        runner_.Run(SlurmCommand(launch, std::move(arguments)), kSlurmLimit));
    if (!result.ok()) return absl::UnavailableError(result.Complaint());
    return std::move(result.output);
  }

  // Apptainer's images are converted here: nodes often reach no registry.
  absl::StatusOr<std::vector<Pull>> PullsFor(const Launch& launch) const {
    std::vector<Pull> pulls;
    if (!UsesApptainer(launch.placement().executor())) return pulls;
    for (const std::string& image : ImagesOf(launch)) {
      ASSIGN_OR_RETURN(auto pull, images_.PullFor(launch, image));
      if (pull) pulls.push_back(*std::move(pull));
    }
    return pulls;
  }

  JobState StateOf(const Job& job, const std::vector<QueueRow>& rows) {
    const auto live = std::ranges::find_if_not(rows, &QueueRow::HasEnded);
    {
      const std::lock_guard lock(mutex_);
      job_ids_[job.id()] = live == rows.end() ? kEnded : live->id;
    }
    if (live != rows.end()) {
      const auto stuck = std::ranges::find_if(rows, IsStuck);
      return StateOfLiveJob(stuck == rows.end() ? *live : *stuck);
    }
    JobState state{.phase = JobState::Phase::kEnded,
                   .location = Location(rows[0]),
                   .ending = AccountOf(rows, TracesOf(job), job.folder.path())};
    // One broken node among good ones must not end the study.
    if (state.ending.cause() == Exit::NOT_PREPARED && DoNodesWork(job)) {
      state.ending.set_cause(Exit::LOST);
    }
    return state;
  }

  static std::string SetUpOf(const Job& job) {
    return job.spec().SerializeAsString() + job.launch.image();
  }

  void NoteThatNodesWork(const Job& job) {
    const std::lock_guard lock(mutex_);
    working_set_ups_.insert(SetUpOf(job));
  }

  bool DoNodesWork(const Job& job) {
    const std::lock_guard lock(mutex_);
    return working_set_ups_.contains(SetUpOf(job));
  }

  const std::string supervisor_;
  const std::string cache_;
  const ProgramRunner runner_;
  const SifImages images_{runner_, cache_};
  std::mutex mutex_;
  // Slurm's, by attempt id. They only save work: a job is known by its name.
  std::map<std::string, int64_t> job_ids_;
  // By attempt id, so that each file is read once.
  std::map<std::string, std::string> locations_;
  std::set<std::string> working_set_ups_;
  Pulls pulls_;
};

}  // namespace

std::shared_ptr<Engine> MakeSlurmEngine(std::string supervisor,
                                        std::string cache) {
  return std::make_shared<SlurmEngine>(std::move(supervisor), std::move(cache));
}

}  // namespace kriger::executor
