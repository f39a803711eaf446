#ifndef KRIGER_SERVER_VIZIER_SERVICE_H_
#define KRIGER_SERVER_VIZIER_SERVICE_H_

#include <array>
#include <deque>
#include <mutex>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/vizier/studies.h"
#include "tuner/tuner.h"

namespace kriger::server::vizier {

using google::longrunning::Operation;

// The calls of vizier.proto, on the tuner's studies without a job. Thread-safe.
class Service {
 public:
  explicit Service(tuner::Tuner& tuner) : tuner_(tuner) {}

  absl::StatusOr<wire::Study> CreateStudy(
      const wire::CreateStudyRequest& request);
  absl::StatusOr<wire::Study> GetStudy(const wire::NameRequest& request);
  absl::StatusOr<wire::ListStudiesResponse> ListStudies(
      const wire::ListRequest& request);
  absl::Status DeleteStudy(const wire::NameRequest& request);
  absl::StatusOr<wire::Study> LookupStudy(
      const wire::LookupStudyRequest& request);

  absl::StatusOr<Operation> SuggestTrials(
      const wire::SuggestTrialsRequest& request);
  absl::StatusOr<wire::Trial> CreateTrial(
      const wire::CreateTrialRequest& request);
  absl::StatusOr<wire::Trial> GetTrial(const wire::NameRequest& request);
  absl::StatusOr<wire::ListTrialsResponse> ListTrials(
      const wire::ListRequest& request);
  absl::StatusOr<wire::Trial> AddTrialMeasurement(
      const wire::AddTrialMeasurementRequest& request);
  absl::StatusOr<wire::Trial> CompleteTrial(
      const wire::CompleteTrialRequest& request);
  absl::Status DeleteTrial(const wire::NameRequest& request);
  absl::StatusOr<Operation> CheckTrialEarlyStoppingState(
      const wire::NameRequest& request);
  absl::StatusOr<wire::Trial> StopTrial(const wire::NameRequest& request);
  absl::StatusOr<wire::ListOptimalTrialsResponse> ListOptimalTrials(
      const wire::NameRequest& request);

  absl::StatusOr<Operation> GetOperation(
      const google::longrunning::GetOperationRequest& request);

 private:
  // What a resource name stands for.
  struct Found {
    std::string parent;
    v1::Study study;
    // With its curves.
    v1::Trial trial;
  };

  absl::StatusOr<Found> FindStudy(const std::string& name);
  absl::StatusOr<Found> FindTrial(const std::string& name);
  // As the trial is now. NOT_FOUND if it is discarded.
  absl::StatusOr<wire::Trial> Show(const Found& found, int64_t trial_id);
  absl::StatusOr<v1::ReportMetricResponse> Report(
      const v1::Trial& trial, const v1::Measurement& measurement);
  Operation Remember(const std::string& subject,
                     const google::protobuf::Message& metadata,
                     const google::protobuf::Message& response);

  tuner::Tuner& tuner_;
  // Held from looking for a display name until a study has it.
  std::mutex naming_mutex_;
  // By a hash of the client: workers that share an id must get the same trials.
  std::array<std::mutex, 64> asking_mutexes_;
  std::mutex operations_mutex_;
  // The latest, for a client that asks again.
  std::deque<Operation> operations_;
};

}  // namespace kriger::server::vizier

#endif  // KRIGER_SERVER_VIZIER_SERVICE_H_
