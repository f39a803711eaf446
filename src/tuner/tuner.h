#ifndef KRIGER_TUNER_TUNER_H_
#define KRIGER_TUNER_TUNER_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "executor/executor.h"
#include "executor/worker/worker_engine.h"
#include "kriger/v1/service.pb.h"
#include "os/environment.h"
#include "os/home.h"
#include "store/store.h"
#include "tuner/agenda.h"
#include "tuner/draft.h"
#include "tuner/launcher.h"
#include "tuner/plans.h"
#include "tuner/registry.h"
#include "tuner/report_queue.h"
#include "tuner/scheduler.h"
#include "tuner/stream.h"

// Few files need admin.proto and dashboard.proto.
namespace kriger::v1 {
class BackUpRequest;
class BackUpResponse;
class ExportStudyRequest;
class ExportStudyResponse;
class ImportStudyRequest;
class ImportStudyResponse;
class PruneTrialsRequest;
class PruneTrialsResponse;
class BatchGetTrialsRequest;
class BatchGetTrialsResponse;
class TabulateTrialsRequest;
class TabulateTrialsResponse;
}  // namespace kriger::v1

namespace kriger::tuner {

class AnalysisCache;

// The service without its transport: service.proto describes each call.
// Thread-safe. Each group of calls below is defined in the file that it names.
class Tuner {
 public:
  // Takes up the home's unfinished studies. The caller holds the home's lock.
  // `program_dir` holds `kriger` and `kriger-supervisor`. `guard` is the
  // store's.
  static absl::StatusOr<std::unique_ptr<Tuner>> Open(
      const os::Home& home, const std::string& program_dir,
      SettingsReader read_settings, std::function<void()> guard);

  // Whether any study has trials to launch or to wait for. Asked trials do not
  // count: their clients start a server when they need one.
  bool HasUnfinishedWork();
  // Ends the calls that wait or stream, now and from now on, with ABORTED.
  void Interrupt();

  // Whether the study, or that of the trial, with this name runs a command.
  absl::StatusOr<bool> HasJob(const std::string& name);
  // The studies that are ACTIVE or STOPPING.
  std::vector<v1::Study> UnfinishedStudies();
  size_t CountStudies() { return registry_->size(); }

  // It answers the calls of workers.proto.
  executor::WorkerEngine& workers() { return *workers_; }

  // study_creation.cc. The request holds a `config`, not a file, and the
  // config's own warnings are the caller's to give.
  absl::StatusOr<v1::CreateStudyResponse> CreateStudy(
      const v1::CreateStudyRequest& request);
  absl::StatusOr<v1::PreviewStudyResponse> PreviewStudy(
      const v1::CreateStudyRequest& request);

  // study_control.cc
  absl::StatusOr<v1::Study> StopStudy(const v1::StopStudyRequest& request);
  absl::StatusOr<v1::ResumeStudyResponse> ResumeStudy(
      const v1::ResumeStudyRequest& request);
  absl::Status DeleteStudy(const v1::DeleteStudyRequest& request);

  // study_update.cc. The request holds a whole `config`, as for CreateStudy.
  absl::StatusOr<v1::UpdateStudyResponse> UpdateStudy(
      const v1::UpdateStudyRequest& request);

  // imports.cc
  absl::StatusOr<v1::ImportTrialsResponse> ImportTrials(
      const v1::ImportTrialsRequest& request);

  // new_trials.cc
  absl::StatusOr<v1::Trial> AddTrial(const v1::AddTrialRequest& request);
  absl::StatusOr<v1::EnqueueTrialsResponse> EnqueueTrials(
      const v1::EnqueueTrialsRequest& request);

  // trial_control.cc
  absl::StatusOr<v1::Trial> StopTrial(const v1::StopTrialRequest& request);
  absl::StatusOr<v1::RetryTrialsResponse> RetryTrials(
      const v1::RetryTrialsRequest& request);
  absl::StatusOr<v1::DiscardTrialsResponse> DiscardTrials(
      const v1::DiscardTrialsRequest& request);

  // ask_tell.cc
  absl::StatusOr<v1::SuggestTrialsResponse> SuggestTrials(
      const v1::SuggestTrialsRequest& request);
  // The same for a client with a name, which first gets back the trials that it
  // holds. The name becomes their attempts' location.
  absl::StatusOr<v1::SuggestTrialsResponse> SuggestTrialsTo(
      const std::string& client, const v1::SuggestTrialsRequest& request);
  // Has an asked trial's reports answered with should_stop from now on.
  absl::Status AdviseStop(const std::string& trial_name);
  absl::StatusOr<bool> IsAdvisedToStop(const std::string& trial_name);
  // It may return before the call has been answered.
  void ReportMetric(ReportCall call);
  absl::StatusOr<v1::Trial> CompleteTrial(
      const v1::CompleteTrialRequest& request);
  absl::Status RenewLease(const v1::RenewLeaseRequest& request);
  absl::StatusOr<v1::Trial> ReleaseTrial(
      const v1::ReleaseTrialRequest& request);

  // queries.cc
  absl::StatusOr<v1::Study> GetStudy(const v1::GetStudyRequest& request);
  absl::StatusOr<v1::ListStudiesResponse> ListStudies(
      const v1::ListStudiesRequest& request);
  absl::StatusOr<v1::Trial> GetTrial(const v1::GetTrialRequest& request);
  absl::StatusOr<v1::ListTrialsResponse> ListTrials(
      const v1::ListTrialsRequest& request);

  // best_trials.cc
  absl::StatusOr<v1::ListBestTrialsResponse> ListBestTrials(
      const v1::ListBestTrialsRequest& request);
  absl::StatusOr<v1::ConfirmTrialsResponse> ConfirmTrials(
      const v1::ConfirmTrialsRequest& request);
  absl::StatusOr<v1::ListConfirmationsResponse> ListConfirmations(
      const v1::ListConfirmationsRequest& request);

  // insights.cc
  absl::StatusOr<v1::Explanation> ExplainStudy(
      const v1::ExplainStudyRequest& request);
  absl::StatusOr<v1::PredictSlicesResponse> PredictSlices(
      const v1::PredictSlicesRequest& request);
  absl::StatusOr<v1::PredictContourResponse> PredictContour(
      const v1::PredictContourRequest& request);

  // streams.cc
  absl::Status WatchStudy(const v1::WatchStudyRequest& request,
                          const Stream<v1::WatchStudyResponse>& stream);
  absl::Status StreamLogs(const v1::StreamLogsRequest& request,
                          const Stream<v1::StreamLogsResponse>& stream);

  // trial_table.cc
  absl::StatusOr<v1::TabulateTrialsResponse> TabulateTrials(
      const v1::TabulateTrialsRequest& request);

  // trial_batch.cc
  absl::StatusOr<v1::BatchGetTrialsResponse> BatchGetTrials(
      const v1::BatchGetTrialsRequest& request);

  // artifacts.cc
  absl::StatusOr<v1::ListArtifactsResponse> ListArtifacts(
      const v1::ListArtifactsRequest& request);
  absl::Status ReadArtifact(const v1::ReadArtifactRequest& request,
                            const Stream<v1::ReadArtifactResponse>& stream);

  // study_export.cc
  absl::Status ExportStudy(const v1::ExportStudyRequest& request,
                           const Stream<v1::ExportStudyResponse>& stream);

  // study_import.cc
  absl::StatusOr<v1::ImportStudyResponse> ImportStudy(
      const v1::ImportStudyRequest& request);

  // backup.cc
  absl::StatusOr<v1::BackUpResponse> BackUp(const v1::BackUpRequest& request);

  // pruning.cc
  absl::StatusOr<v1::PruneTrialsResponse> PruneTrials(
      const v1::PruneTrialsRequest& request);

 private:
  // A study that exists, with its lock held; and perhaps one of its trials.
  struct Locked {
    StudyPtr study;
    std::unique_lock<std::mutex> lock;
    int64_t trial_id = 0;

    const TrialRecord& record() const { return study->trial(trial_id).record; }
  };

  // A checked request to create a study.
  struct Submission;

  explicit Tuner(os::Home home) : home_(std::move(home)) {}

  absl::StatusOr<Locked> LockStudy(const std::string& study_name);
  absl::StatusOr<Locked> LockTrial(const std::string& trial_name);

  // Commits, syncing, and then lets the study and the scheduler act on it.
  absl::Status Commit(const StudyPtr& study, Draft& draft);
  // Settles the study and, if it has anything to do, tells the scheduler.
  void FollowUp(const StudyPtr& study);

  // Releases the lock until `done` holds.
  absl::Status Await(Locked& locked, const std::function<bool()>& done);
  absl::Status CheckNotInterrupted() const;
  absl::Status StopAndAwait(Locked& locked);

  // If noise is evident, gives each trial its estimate and adds a note. The
  // study's lock must not be held.
  void AddEstimates(LiveStudy& study, v1::ListBestTrialsResponse& response);

  absl::StatusOr<Submission> Check(const v1::CreateStudyRequest& request);
  absl::Status CheckJob(const v1::Submitter& sender, Submission& submission);
  absl::Status ChooseName(const v1::CreateStudyRequest& request,
                          Submission& submission);
  absl::StatusOr<StudyPtr> StoreStudy(Submission& submission,
                                      const std::string& request_id);
  // Whether a study that has not ended writes to this location.
  bool IsOutputTaken(const std::string& location);
  // Moves ended studies out of the empty place that `heir` has claimed.
  absl::Status Vacate(const internal::StudyRecord& heir);
  // Null if no study has been created by a request with this id.
  absl::StatusOr<StudyPtr> FindCreated(const std::string& request_id);

  const os::Home home_;
  // Each of these uses those before it, and so is destroyed before them.
  std::unique_ptr<store::Store> store_;
  std::unique_ptr<Registry> registry_;
  Agenda agenda_;
  const std::shared_ptr<executor::WorkerEngine> workers_ =
      executor::MakeWorkerEngine();
  std::unique_ptr<executor::Executor> executor_;
  std::unique_ptr<Planner> planner_;
  std::unique_ptr<Launcher> launcher_;
  std::unique_ptr<Scheduler> scheduler_;
  ReportQueue reports_;
  std::shared_ptr<AnalysisCache> analyses_;
  // Held from choosing a study's name until the study has it.
  std::mutex naming_mutex_;
  std::atomic<bool> interrupted_ = false;
};

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_TUNER_H_
