#include "server/vizier/service.h"

#include <algorithm>
#include <functional>
#include <future>
#include <memory>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/entropy.h"
#include "os/log.h"
#include "re2/re2.h"
#include "server/vizier/trials.h"
#include "study/names.h"

namespace kriger::server::vizier {
namespace {

// Vizier's clients renew no lease.
constexpr absl::Duration kLease = absl::Hours(24 * 365);
constexpr size_t kMaxClientIdBytes = 256;
constexpr size_t kRememberedOperations = 256;
constexpr int kMaxTrialsInPage = 1000;
// A client's channel takes 4 MiB unless it is told otherwise.
constexpr size_t kMaxPageBytes = size_t{2} << 20;

absl::Status BadName(const std::string& name, const char* rest) {
  return absl::InvalidArgumentError(
      absl::StrCat("'", Abbreviate(name, 300),
                   "' is not of the form projects/P/locations/L", rest));
}

absl::Status CheckParent(const std::string& parent) {
  static constexpr LazyRE2 kParent = {
      "projects/[^/]{1,200}/locations/[^/]{1,200}"};
  return RE2::FullMatch(parent, *kParent) ? absl::OkStatus()
                                          : BadName(parent, "");
}

template <typename Request>
Request Naming(const std::string& name) {
  Request request;
  request.set_name(name);
  return request;
}

template <typename Request>
void TakeDuration(const wire::Measurement& last, Request& request) {
  if (ToDuration(last.elapsed_duration()) > absl::ZeroDuration()) {
    *request.mutable_duration() = last.elapsed_duration();
  }
}

}  // namespace

absl::StatusOr<Service::Found> Service::FindStudy(const std::string& name) {
  static constexpr LazyRE2 kName = {
      "(projects/[^/]+/locations/[^/]+)/(studies/[^/]+)"};
  Found found;
  std::string own_name;
  if (!RE2::FullMatch(name, *kName, &found.parent, &own_name)) {
    return BadName(name, "/studies/S");
  }
  ASSIGN_OR_RETURN(found.study,
                   tuner_.GetStudy(Naming<v1::GetStudyRequest>(own_name)));
  const auto& labels = found.study.config().labels();
  if (labels.contains(kParentLabel) &&
      labels.at(kParentLabel) != found.parent) {
    return absl::NotFoundError(
        absl::StrCat(own_name, " is in ", labels.at(kParentLabel)));
  }
  if (HasCommand(found.study.config())) {
    return absl::FailedPreconditionError(
        own_name +
        " has a job, and Vizier's calls serve only studies without one");
  }
  return found;
}

absl::StatusOr<Service::Found> Service::FindTrial(const std::string& name) {
  static constexpr LazyRE2 kName = {R"((.+)/trials/(\d{1,18}))"};
  std::string study;
  std::string id;
  if (!RE2::FullMatch(name, *kName, &study, &id))
    return BadName(name, "/studies/S/trials/N");
  ASSIGN_OR_RETURN(Found found, FindStudy(study));
  ASSIGN_OR_RETURN(found.trial,
                   tuner_.GetTrial(Naming<v1::GetTrialRequest>(
                       absl::StrCat(found.study.name(), "/trials/", id))));
  if (found.trial.discarded()) {
    return absl::NotFoundError(absl::StrCat("trial ", id, " has been deleted"));
  }
  return found;
}

absl::StatusOr<wire::Trial> Service::Show(const Found& found,
                                          int64_t trial_id) {
  const std::string name = TrialName(found.study.name(), trial_id);
  ASSIGN_OR_RETURN(const v1::Trial trial,
                   tuner_.GetTrial(Naming<v1::GetTrialRequest>(name)));
  if (trial.discarded()) return absl::NotFoundError(name + " has been deleted");
  ASSIGN_OR_RETURN(const bool is_stopping, tuner_.IsAdvisedToStop(name));
  return ToWire(found.parent, found.study.config().hyperparameters(), trial,
                is_stopping);
}

absl::StatusOr<v1::ReportMetricResponse> Service::Report(
    const v1::Trial& trial, const v1::Measurement& measurement) {
  auto request = Naming<v1::ReportMetricRequest>(trial.name());
  *request.mutable_metrics() = measurement.metrics();
  if (measurement.has_step()) request.set_step(measurement.step());
  const auto answer = std::make_shared<
      std::promise<absl::StatusOr<v1::ReportMetricResponse>>>();
  auto answered = answer->get_future();
  tuner_.ReportMetric(
      {.request = &request,
       .answer = [answer](const auto& result) { answer->set_value(result); }});
  return answered.get();
}

Operation Service::Remember(const std::string& subject,
                            const google::protobuf::Message& metadata,
                            const google::protobuf::Message& response) {
  Operation operation;
  operation.set_name(absl::StrCat(subject, "/operations/", os::RandomId()));
  operation.set_done(true);
  operation.mutable_metadata()->PackFrom(metadata);
  operation.mutable_response()->PackFrom(response);
  const std::lock_guard lock(operations_mutex_);
  if (operations_.size() == kRememberedOperations) operations_.pop_front();
  return operations_.emplace_back(std::move(operation));
}

absl::StatusOr<Operation> Service::GetOperation(
    const google::longrunning::GetOperationRequest& request) {
  const std::lock_guard lock(operations_mutex_);
  const auto found =
      std::ranges::find(operations_, request.name(), &Operation::name);
  if (found != operations_.end()) return *found;
  return absl::NotFoundError(
      "there is no such operation, or it is forgotten: each is done, and has "
      "its response, when it is first returned");
}

absl::StatusOr<wire::Study> Service::CreateStudy(
    const wire::CreateStudyRequest& request) {
  RETURN_IF_ERROR(CheckParent(request.parent()));
  ASSIGN_OR_RETURN(config::Loaded loaded, ConfigOf(request));
  wire::LookupStudyRequest lookup;
  lookup.set_parent(request.parent());
  lookup.set_display_name(request.study().display_name());
  const std::lock_guard lock(naming_mutex_);
  const absl::StatusOr<wire::Study> namesake = LookupStudy(lookup);
  if (namesake.ok()) {
    return absl::AlreadyExistsError(namesake->name() +
                                    " already has that display_name");
  }
  if (!absl::IsNotFound(namesake.status())) return namesake.status();
  v1::CreateStudyRequest creation;
  *creation.mutable_config() = std::move(loaded.config);
  creation.set_if_exists(v1::CreateStudyRequest::ADD_SUFFIX);
  ASSIGN_OR_RETURN(const auto created, tuner_.CreateStudy(creation));
  for (const std::string& warning : loaded.warnings) {
    os::Log(absl::StrCat(created.study().name(), ": ", warning));
  }
  return ToWire(request.parent(), created.study());
}

absl::StatusOr<wire::Study> Service::GetStudy(
    const wire::NameRequest& request) {
  ASSIGN_OR_RETURN(const Found found, FindStudy(request.name()));
  return ToWire(found.parent, found.study);
}

absl::StatusOr<wire::ListStudiesResponse> Service::ListStudies(
    const wire::ListRequest& request) {
  RETURN_IF_ERROR(CheckParent(request.parent()));
  v1::ListStudiesRequest listing;
  listing.set_page_size(request.page_size());
  listing.set_page_token(request.page_token());
  (*listing.mutable_labels())[kParentLabel] = request.parent();
  ASSIGN_OR_RETURN(const auto page, tuner_.ListStudies(listing));
  wire::ListStudiesResponse response;
  for (const v1::Study& study : page.studies()) {
    *response.add_studies() = ToWire(request.parent(), study);
  }
  response.set_next_page_token(page.next_page_token());
  return response;
}

absl::Status Service::DeleteStudy(const wire::NameRequest& request) {
  ASSIGN_OR_RETURN(const Found found, FindStudy(request.name()));
  return tuner_.DeleteStudy(Naming<v1::DeleteStudyRequest>(found.study.name()));
}

absl::StatusOr<wire::Study> Service::LookupStudy(
    const wire::LookupStudyRequest& request) {
  wire::ListRequest listing;
  listing.set_parent(request.parent());
  do {
    ASSIGN_OR_RETURN(const auto page, ListStudies(listing));
    for (const wire::Study& study : page.studies()) {
      if (study.display_name() == request.display_name()) return study;
    }
    listing.set_page_token(page.next_page_token());
  } while (!listing.page_token().empty());
  return absl::NotFoundError(
      absl::StrCat(request.parent(), " has no study with the display_name '",
                   Abbreviate(request.display_name(), 200), "'"));
}

absl::StatusOr<Operation> Service::SuggestTrials(
    const wire::SuggestTrialsRequest& request) {
  const std::string& client = request.client_id();
  if (request.suggestion_count() < 1 || client.empty() ||
      client.size() > kMaxClientIdBytes) {
    return absl::InvalidArgumentError(
        "give a positive suggestion_count, and a client_id of up to 256 bytes");
  }
  if (!request.contexts().empty()) {
    return absl::UnimplementedError("Kriger takes no contexts: leave them out");
  }
  ASSIGN_OR_RETURN(Found found, FindStudy(request.parent()));
  wire::SuggestTrialsResponse response;
  SetTime(absl::Now(), response.mutable_start_time());
  v1::SuggestTrialsRequest asking;
  asking.set_parent(found.study.name());
  asking.set_count(request.suggestion_count());
  SetDuration(kLease, asking.mutable_lease());
  const size_t hash = std::hash<std::string>()(found.study.uid() + client);
  std::unique_lock lock(asking_mutexes_[hash % asking_mutexes_.size()]);
  ASSIGN_OR_RETURN(const auto asked, tuner_.SuggestTrialsTo(client, asking));
  lock.unlock();
  for (const v1::Trial& trial : asked.trials()) {
    ASSIGN_OR_RETURN(*response.add_trials(), Show(found, trial.id()));
  }
  ASSIGN_OR_RETURN(found, FindStudy(request.parent()));
  response.set_study_state(StateOf(found.study));
  SetTime(absl::Now(), response.mutable_end_time());
  wire::SuggestTrialsMetadata metadata;
  metadata.set_client_id(client);
  return Remember(request.parent(), metadata, response);
}

absl::StatusOr<wire::Trial> Service::CreateTrial(
    const wire::CreateTrialRequest& request) {
  ASSIGN_OR_RETURN(const Found found, FindStudy(request.parent()));
  const wire::Trial& given = request.trial();
  const bool is_infeasible = given.state() == wire::Trial::INFEASIBLE;
  v1::AddTrialRequest adding;
  adding.set_parent(found.study.name());
  ASSIGN_OR_RETURN(*adding.mutable_params(),
                   ParamsOf(found.study.config().hyperparameters(), given));
  if (given.has_final_measurement() && !is_infeasible) {
    ASSIGN_OR_RETURN(
        *adding.mutable_result(),
        MeasurementOf(given.final_measurement(), /*is_first=*/true));
    TakeDuration(given.final_measurement(), adding);
  }
  if (is_infeasible) adding.set_failure(given.infeasible_reason());
  ASSIGN_OR_RETURN(const v1::Trial trial, tuner_.AddTrial(adding));
  return Show(found, trial.id());
}

absl::StatusOr<wire::Trial> Service::GetTrial(
    const wire::NameRequest& request) {
  ASSIGN_OR_RETURN(const Found found, FindTrial(request.name()));
  return Show(found, found.trial.id());
}

absl::StatusOr<wire::ListTrialsResponse> Service::ListTrials(
    const wire::ListRequest& request) {
  ASSIGN_OR_RETURN(const Found found, FindStudy(request.parent()));
  int32_t first = 1;
  if (request.page_size() < 0 ||
      (!request.page_token().empty() &&
       !absl::SimpleAtoi(request.page_token(), &first))) {
    return absl::InvalidArgumentError(
        "page_size is negative, or page_token is not one that this list has "
        "given");
  }
  const v1::TrialCounts& counts = found.study.counts();
  const int64_t last = int64_t{counts.queued()} + counts.running() +
                       counts.succeeded() + counts.stopped() + counts.failed() +
                       counts.cancelled() + counts.discarded() +
                       counts.confirmations();
  const int most = request.page_size() > 0
                       ? std::min(request.page_size(), kMaxTrialsInPage)
                       : kMaxTrialsInPage;
  wire::ListTrialsResponse response;
  size_t bytes = 0;
  for (int64_t id = std::max(first, 1); id <= last; ++id) {
    absl::StatusOr<wire::Trial> trial = Show(found, id);
    if (absl::IsNotFound(trial.status())) continue;
    RETURN_IF_ERROR(trial.status());
    if (response.trials_size() == most || bytes > kMaxPageBytes) {
      response.set_next_page_token(absl::StrCat(id));
      break;
    }
    bytes += trial->ByteSizeLong();
    *response.add_trials() = *std::move(trial);
  }
  return response;
}

absl::StatusOr<wire::Trial> Service::AddTrialMeasurement(
    const wire::AddTrialMeasurementRequest& request) {
  ASSIGN_OR_RETURN(const Found found, FindTrial(request.trial_name()));
  ASSIGN_OR_RETURN(
      const v1::Measurement measurement,
      MeasurementOf(request.measurement(), found.trial.curves().empty()));
  RETURN_IF_ERROR(Report(found.trial, measurement).status());
  return Show(found, found.trial.id());
}

absl::StatusOr<wire::Trial> Service::CompleteTrial(
    const wire::CompleteTrialRequest& request) {
  ASSIGN_OR_RETURN(const Found found, FindTrial(request.name()));
  auto ending = Naming<v1::CompleteTrialRequest>(found.trial.name());
  if (request.trial_infeasible()) {
    ending.set_failure(request.infeasible_reason());
  } else {
    ASSIGN_OR_RETURN(*ending.mutable_result(),
                     MeasurementOf(request.final_measurement(),
                                   found.trial.curves().empty()));
    // It is the result even if it is from an earlier step, such as the best.
    for (const v1::Curve& curve : found.trial.curves()) {
      if (!curve.steps().empty() &&
          ending.result().step() < *curve.steps().rbegin())
        ending.mutable_result()->clear_step();
    }
    TakeDuration(request.final_measurement(), ending);
  }
  RETURN_IF_ERROR(tuner_.CompleteTrial(ending).status());
  return Show(found, found.trial.id());
}

absl::Status Service::DeleteTrial(const wire::NameRequest& request) {
  ASSIGN_OR_RETURN(const Found found, FindTrial(request.name()));
  if (found.trial.state() == v1::Trial::RUNNING) {
    RETURN_IF_ERROR(
        tuner_.StopTrial(Naming<v1::StopTrialRequest>(found.trial.name()))
            .status());
  }
  v1::DiscardTrialsRequest discarding;
  discarding.set_parent(found.study.name());
  discarding.add_trial_ids(found.trial.id());
  return tuner_.DiscardTrials(discarding).status();
}

absl::StatusOr<Operation> Service::CheckTrialEarlyStoppingState(
    const wire::NameRequest& request) {
  ASSIGN_OR_RETURN(const Found found, FindTrial(request.name()));
  // An empty report gets the verdict on those before it.
  ASSIGN_OR_RETURN(const auto verdict, Report(found.trial, {}));
  wire::CheckTrialEarlyStoppingStateResponse response;
  response.set_should_stop(verdict.should_stop());
  wire::CheckTrialEarlyStoppingStateMetatdata metadata;
  metadata.set_study(absl::StrCat(found.parent, "/", found.study.name()));
  metadata.set_trial(request.name());
  return Remember(request.name(), metadata, response);
}

absl::StatusOr<wire::Trial> Service::StopTrial(
    const wire::NameRequest& request) {
  ASSIGN_OR_RETURN(const Found found, FindTrial(request.name()));
  const std::string& name = found.trial.name();
  RETURN_IF_ERROR(
      found.trial.state() == v1::Trial::QUEUED
          ? tuner_.StopTrial(Naming<v1::StopTrialRequest>(name)).status()
          : tuner_.AdviseStop(name));
  return Show(found, found.trial.id());
}

absl::StatusOr<wire::ListOptimalTrialsResponse> Service::ListOptimalTrials(
    const wire::NameRequest& request) {
  ASSIGN_OR_RETURN(const Found found, FindStudy(request.name()));
  wire::ListOptimalTrialsResponse response;
  for (const int64_t id : found.study.pareto_trial_ids()) {
    ASSIGN_OR_RETURN(*response.add_optimal_trials(), Show(found, id));
  }
  if (response.optimal_trials().empty() && found.study.has_best_trial()) {
    ASSIGN_OR_RETURN(*response.add_optimal_trials(),
                     Show(found, found.study.best_trial().id()));
  }
  return response;
}

}  // namespace kriger::server::vizier
