#include "kriger/client.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "client/artifacts.h"
#include "client/connection.h"
#include "client/lease_keeper.h"
#include "client/requests.h"
#include "os/clock.h"
#include "os/files.h"
#include "study/life_cycle.h"
#include "study/names.h"
#include "study/validation.h"
#include "study/values.h"

namespace kriger {
namespace {

TrialState StateOf(const v1::Trial& trial) {
  switch (trial.state()) {
    case v1::Trial::RUNNING:
      return TrialState::kRunning;
    case v1::Trial::SUCCEEDED:
      return TrialState::kSucceeded;
    case v1::Trial::STOPPED:
      return TrialState::kStopped;
    case v1::Trial::FAILED:
      return TrialState::kFailed;
    case v1::Trial::CANCELLED:
      return TrialState::kCancelled;
    default:
      return TrialState::kQueued;
  }
}

TrialInfo InfoOf(const v1::Trial& trial) {
  TrialInfo info{
      .id = trial.id(),
      .state = StateOf(trial),
      .params = FromProto(trial.params()),
      .metrics = Metrics(trial.metrics().begin(), trial.metrics().end()),
      .reason = trial.reason(),
      .directory = trial.directory(),
      .discarded = trial.discarded(),
      .name = trial.display_name(),
      .description = trial.description(),
      .source_commit = trial.source_commit(),
      .output_uri = trial.output_uri(),
      .model_uri = trial.model_uri(),
      .violations = {trial.violations().begin(), trial.violations().end()}};
  if (trial.confirms() > 0) info.confirms = trial.confirms();
  if (trial.has_objective()) info.objective = trial.objective();
  if (trial.has_step()) info.step = trial.step();
  return info;
}

absl::StatusOr<v1::AddTrialRequest> AddRequest(const std::string& study,
                                               const Params& params) {
  for (const auto& [name, value] : params) {
    const auto* text = std::get_if<std::string>(&value);
    if (!IsUtf8(name) || (text != nullptr && !IsUtf8(*text))) {
      return absl::InvalidArgumentError(
          absl::StrCat("parameter '", ToUtf8(name), "' is not UTF-8 text"));
    }
  }
  v1::AddTrialRequest request;
  request.set_parent(study);
  *request.mutable_params() = ToProto(params);
  return request;
}

}  // namespace

struct Client::Impl {
  Impl(std::unique_ptr<client::Connection> server, absl::Duration lease)
      : connection(std::move(server)), leases(*connection, lease) {}

  std::unique_ptr<client::Connection> connection;
  client::LeaseKeeper leases;
};

struct Study::Impl {
  client::Connection& connection() const { return *client->connection; }

  std::shared_ptr<Client::Impl> client;
  std::string resource_name;
  std::string name;
  std::vector<std::string> warnings;
};

class Trial::Impl {
 public:
  Impl(std::shared_ptr<Client::Impl> client, const v1::Trial& trial)
      : id(trial.id()),
        seed(trial.seed()),
        params(FromProto(trial.params())),
        client_(std::move(client)),
        lease_(trial.name(), trial.attempts().empty()
                                 ? 0
                                 : trial.attempts().rbegin()->number()) {
    client_->leases.Keep(lease_);
  }

  ~Impl() {
    if (!held_) return;
    client_->leases.Forget(lease_);
    // A destructor must not wait long; at worst the lease runs out.
    Call(client::kReleaseTrial, v1::ReleaseTrialRequest(),
         {.timeout = absl::Seconds(5), .retry = false, .start_server = false})
        .IgnoreError();
  }

  // Sends `request` for this attempt of the trial.
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(client::Method<Request, Response> method,
                                Request request,
                                const client::CallOptions& options = {}) {
    request.set_name(lease_.first);
    request.set_attempt(lease_.second);
    return client_->connection->Call(method, std::move(request), options);
  }

  // The same for a call that gives the trial up, if it succeeds.
  template <typename Request>
  absl::StatusOr<TrialInfo> End(client::Method<Request, v1::Trial> method,
                                Request request) {
    ASSIGN_OR_RETURN(const v1::Trial trial, Call(method, std::move(request)));
    held_ = false;
    client_->leases.Forget(lease_);
    return InfoOf(trial);
  }

  const int64_t id;
  const int64_t seed;
  const Params params;

 private:
  const std::shared_ptr<Client::Impl> client_;
  const client::LeaseKeeper::Lease lease_;
  bool held_ = true;
};

Trial::Trial(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Trial::Trial(Trial&&) noexcept = default;
Trial& Trial::operator=(Trial&&) noexcept = default;
Trial::~Trial() = default;

int64_t Trial::id() const { return impl_->id; }
const Params& Trial::params() const { return impl_->params; }
int64_t Trial::seed() const { return impl_->seed; }

absl::StatusOr<bool> Trial::Report(const Metrics& metrics,
                                   std::optional<int64_t> step) {
  v1::ReportMetricRequest request;
  client::SetMeasurement(metrics, step, request);
  ASSIGN_OR_RETURN(const v1::ReportMetricResponse response,
                   impl_->Call(client::kReportMetric, std::move(request)));
  return response.should_stop();
}

absl::StatusOr<TrialInfo> Trial::Complete(const Metrics& metrics,
                                          std::optional<int64_t> step) {
  v1::CompleteTrialRequest request;
  if (!metrics.empty()) {
    client::SetMeasurement(metrics, step, *request.mutable_result());
  }
  return impl_->End(client::kCompleteTrial, std::move(request));
}

absl::StatusOr<TrialInfo> Trial::Fail(const std::string& reason) {
  v1::CompleteTrialRequest request;
  request.set_failure(ToUtf8(reason));
  return impl_->End(client::kCompleteTrial, std::move(request));
}

absl::Status Trial::Release() {
  return impl_->End(client::kReleaseTrial, v1::ReleaseTrialRequest()).status();
}

Study::Study(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

const std::string& Study::name() const { return impl_->name; }

const std::vector<std::string>& Study::warnings() const {
  return impl_->warnings;
}

absl::StatusOr<std::optional<Trial>> Study::Ask() const {
  v1::SuggestTrialsRequest request;
  request.set_parent(impl_->resource_name);
  SetDuration(impl_->client->leases.length(), request.mutable_lease());
  ASSIGN_OR_RETURN(const v1::SuggestTrialsResponse response,
                   impl_->connection().Call(client::kSuggestTrials, request));
  if (response.trials().empty()) return std::optional<Trial>();
  return std::optional(
      Trial(std::make_unique<Trial::Impl>(impl_->client, response.trials(0))));
}

absl::StatusOr<TrialInfo> Study::Enqueue(const Params& params) const {
  ASSIGN_OR_RETURN(const auto request,
                   AddRequest(impl_->resource_name, params));
  ASSIGN_OR_RETURN(const v1::Trial trial,
                   impl_->connection().Call(client::kAddTrial, request));
  return InfoOf(trial);
}

absl::StatusOr<TrialInfo> Study::AddTrial(const Params& params,
                                          const Metrics& metrics) const {
  ASSIGN_OR_RETURN(auto request, AddRequest(impl_->resource_name, params));
  client::SetMeasurement(metrics, std::nullopt, *request.mutable_result());
  ASSIGN_OR_RETURN(const v1::Trial trial,
                   impl_->connection().Call(client::kAddTrial, request));
  return InfoOf(trial);
}

absl::StatusOr<std::vector<TrialInfo>> Study::Trials() const {
  ASSIGN_OR_RETURN(
      const std::vector<v1::Trial> trials,
      client::ListTrials(impl_->connection(), impl_->resource_name));
  std::vector<TrialInfo> infos;
  infos.reserve(trials.size());
  for (const v1::Trial& trial : trials) infos.push_back(InfoOf(trial));
  return infos;
}

absl::StatusOr<std::optional<TrialInfo>> Study::Best() const {
  ASSIGN_OR_RETURN(std::vector<TrialInfo> best, BestTrials());
  if (best.empty()) return std::optional<TrialInfo>();
  return std::optional(std::move(best.front()));
}

absl::StatusOr<std::vector<TrialInfo>> Study::BestTrials() const {
  v1::ListBestTrialsRequest request;
  request.set_parent(impl_->resource_name);
  ASSIGN_OR_RETURN(const v1::ListBestTrialsResponse response,
                   impl_->connection().Call(client::kListBestTrials, request));
  std::vector<TrialInfo> best;
  for (const v1::Trial& trial : response.trials())
    best.push_back(InfoOf(trial));
  return best;
}

absl::StatusOr<std::vector<std::string>> Study::Update(
    const std::vector<std::string>& settings) const {
  v1::UpdateStudyRequest request;
  request.set_name(impl_->resource_name);
  for (const std::string& setting : settings) {
    if (!IsUtf8(setting)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the setting '", ToUtf8(setting), "' is not UTF-8 text"));
    }
    request.add_overrides(setting);
  }
  ASSIGN_OR_RETURN(const v1::UpdateStudyResponse response,
                   impl_->connection().Call(client::kUpdateStudy, request));
  return std::vector(response.changes().begin(), response.changes().end());
}

absl::Status Study::Wait(
    std::optional<std::chrono::milliseconds> timeout) const {
  const absl::Duration deadline =
      timeout ? os::Uptime() + absl::FromChrono(*timeout)
              : absl::InfiniteDuration();
  v1::WatchStudyRequest request;
  request.set_name(impl_->resource_name);
  request.set_until_ended(true);
  v1::Study study;
  bool is_replaced = false;
  RETURN_IF_ERROR(impl_->connection().Listen(
      client::kWatchStudy, request, [&](const v1::WatchStudyResponse* change) {
        if (change != nullptr) {
          // A stream that reconnects may find a namesake.
          is_replaced =
              !study.uid().empty() && change->study().uid() != study.uid();
          study = change->study();
        }
        return !is_replaced &&
               (study.name().empty() || os::Uptime() < deadline);
      }));
  if (is_replaced) {
    return absl::NotFoundError(
        absl::StrCat("study ", impl_->name, " was deleted"));
  }
  if (study.state() == v1::Study::COMPLETED) {
    const auto& counts = study.counts();
    if (counts.cancelled() == 0 || counts.succeeded() + counts.stopped() > 0) {
      return absl::OkStatus();
    }
    return absl::AbortedError(
        absl::StrCat("study ", impl_->name, " has no result: ",
                     CountOf(counts.cancelled(), "trial"), " cancelled"));
  }
  return {HasEnded(study) ? absl::StatusCode::kAborted
                          : absl::StatusCode::kDeadlineExceeded,
          absl::StrCat("study ", impl_->name, " is ",
                       v1::Study::State_Name(study.state()),
                       study.reason().empty() ? "" : ": ", study.reason())};
}

absl::Status Study::DownloadModel(int64_t trial_id,
                                  const std::string& folder) const {
  ASSIGN_OR_RETURN(
      const client::ArtifactList list,
      client::ListArtifacts(impl_->connection(),
                            TrialName(impl_->resource_name, trial_id),
                            /*model_only=*/true));
  if (list.artifacts.empty()) {
    return absl::NotFoundError(
        absl::StrCat("trial ", trial_id, " has no files"));
  }
  return client::Download(impl_->connection(), list, folder);
}

Client::Client(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

absl::StatusOr<Client> Client::Connect(const ClientOptions& options) {
  if (options.lease < std::chrono::seconds(1)) {
    return absl::InvalidArgumentError("the lease must be at least a second");
  }
  ASSIGN_OR_RETURN(auto connection,
                   client::Connection::Create(
                       {.address = options.address,
                        .token = options.token,
                        .patience = absl::FromChrono(options.patience)}));
  RETURN_IF_ERROR(
      connection->Call(client::kGetServerInfo, v1::GetServerInfoRequest())
          .status());
  return Client(std::make_shared<Impl>(std::move(connection),
                                       absl::FromChrono(options.lease)));
}

absl::StatusOr<Study> Client::CreateStudy(const std::string& config,
                                          const StudyOptions& options) const {
  return Create(config, "", options);
}

absl::StatusOr<Study> Client::CreateStudyFromFile(
    const std::string& path, const StudyOptions& options) const {
  ASSIGN_OR_RETURN(const std::string folder, os::CurrentDirectory());
  ASSIGN_OR_RETURN(const std::string config, os::ReadFile(path));
  return Create(config, os::ResolvePath(folder, path), options);
}

absl::StatusOr<Study> Client::Create(const std::string& config,
                                     const std::string& path,
                                     const StudyOptions& options) const {
  if (!options.name.empty()) RETURN_IF_ERROR(CheckStudyName(options.name));
  v1::CreateStudyRequest request;
  request.mutable_config_file()->set_content(config);
  request.mutable_config_file()->set_path(path);
  request.set_study_id(options.name);
  if (options.exist_ok) request.set_if_exists(v1::CreateStudyRequest::REUSE);
  ASSIGN_OR_RETURN(*request.mutable_submitter(), client::CurrentSubmitter());
  ASSIGN_OR_RETURN(const v1::CreateStudyResponse response,
                   impl_->connection->Call(client::kCreateStudy, request));
  return Study(std::make_shared<const Study::Impl>(Study::Impl{
      .client = impl_,
      .resource_name = response.study().name(),
      .name = response.study().config().name(),
      .warnings = {response.warnings().begin(), response.warnings().end()}}));
}

absl::StatusOr<Study> Client::GetStudy(const std::string& name) const {
  v1::GetStudyRequest request;
  ASSIGN_OR_RETURN(*request.mutable_name(), client::CheckedStudyName(name));
  ASSIGN_OR_RETURN(const v1::Study study,
                   impl_->connection->Call(client::kGetStudy, request));
  return Study(std::make_shared<const Study::Impl>(
      Study::Impl{.client = impl_,
                  .resource_name = study.name(),
                  .name = study.config().name()}));
}

absl::Status Client::DeleteStudy(const std::string& name) const {
  v1::DeleteStudyRequest request;
  ASSIGN_OR_RETURN(*request.mutable_name(), client::CheckedStudyName(name));
  return impl_->connection->Call(client::kDeleteStudy, request).status();
}

}  // namespace kriger
