// The calls of service.proto, and who may make each.

#include <unistd.h>

#include "base/status_macros.h"
#include "base/text.h"
#include "kriger/v1/service.grpc.pb.h"
#include "kriger/version.h"
#include "os/environment.h"
#include "server/config_files.h"
#include "server/router.h"

namespace kriger::server {
namespace {

using tuner::Tuner;

template <typename Result>
auto Submitting(Parts& parts,
                Result (Tuner::*method)(const v1::CreateStudyRequest&)) {
  return [&parts, method](const Caller& caller,
                          v1::CreateStudyRequest request) -> Result {
    const auto warnings = ReadConfig(parts.home, caller.is_admin(), request);
    if (absl::IsPermissionDenied(warnings.status()) && !caller.is_admin()) {
      return RefuseAllButAdmins(caller, kJobsRunCommands);
    }
    RETURN_IF_ERROR(warnings.status());
    for (const auto& past : request.config().hyperparameters().warm_start()) {
      if (past.starts_with('/') && !caller.is_admin()) {
        return RefuseAllButAdmins(
            caller, "a warmStart table is read from the server's disk");
      }
    }
    ASSIGN_OR_RETURN(auto response, (parts.tuner.*method)(request));
    response.mutable_warnings()->Add(warnings->begin(), warnings->end());
    return response;
  };
}

v1::ServerInfo DescribeServer(const os::Home& home) {
  v1::ServerInfo info;
  info.set_version(Version());
  info.set_pid(getpid());
  info.set_host(ToUtf8(os::HostName()));
  info.set_home(home.path());
  info.set_cpu_path(search::CpuPathName());
  return info;
}

}  // namespace

void AddTunerRoutes(Router& router) {
  using Stubs = v1::Tuner::AsyncService;
  Routes<v1::Tuner> routes(router);
  Parts& parts = router.parts();
#define KRIGER_FORWARD(Name, need) \
  routes.Forward(KRIGER_RPC(Name), Need::need, &Tuner::Name)
  KRIGER_FORWARD(GetStudy, kRead);
  KRIGER_FORWARD(ListStudies, kRead);
  KRIGER_FORWARD(WatchStudy, kRead);
  KRIGER_FORWARD(ExplainStudy, kRead);
  KRIGER_FORWARD(PredictSlices, kRead);
  KRIGER_FORWARD(PredictContour, kRead);
  KRIGER_FORWARD(GetTrial, kRead);
  KRIGER_FORWARD(ListTrials, kRead);
  KRIGER_FORWARD(ListBestTrials, kRead);
  KRIGER_FORWARD(ListConfirmations, kRead);
  KRIGER_FORWARD(StreamLogs, kRead);
  KRIGER_FORWARD(ListArtifacts, kRead);
  KRIGER_FORWARD(ReadArtifact, kRead);

  KRIGER_FORWARD(SuggestTrials, kAskTell);
  KRIGER_FORWARD(AddTrial, kAskTell);
  KRIGER_FORWARD(CompleteTrial, kAskTell);
  KRIGER_FORWARD(RenewLease, kAskTell);
  KRIGER_FORWARD(ReleaseTrial, kAskTell);
  KRIGER_FORWARD(StopTrial, kAskTell);
  KRIGER_FORWARD(ConfirmTrials, kAskTell);
  KRIGER_FORWARD(StopStudy, kSteer);
  KRIGER_FORWARD(ResumeStudy, kSteer);

  KRIGER_FORWARD(DeleteStudy, kAdmin);
  KRIGER_FORWARD(EnqueueTrials, kAdmin);
  KRIGER_FORWARD(ImportTrials, kAdmin);
  KRIGER_FORWARD(RetryTrials, kAdmin);
  KRIGER_FORWARD(DiscardTrials, kAdmin);
#undef KRIGER_FORWARD

  routes.Answer(KRIGER_RPC(CreateStudy), Need::kAskTell,
                Submitting(parts, &Tuner::CreateStudy));
  routes.Answer(KRIGER_RPC(PreviewStudy), Need::kAskTell,
                Submitting(parts, &Tuner::PreviewStudy));
  routes.Answer(KRIGER_RPC(UpdateStudy), Need::kAdmin,
                [&parts](const Caller&, const auto& request) {
                  return UpdateStudy(parts.home, parts.tuner, request);
                });
  routes.Handle(
      KRIGER_RPC(ReportMetric), Need::kReport,
      [&parts](const Caller& caller, auto& call) {
        parts.tuner.ReportMetric(
            {.request = &call.request(),
             .attempt_token = caller.attempt_token,
             .answer = [&call](const auto& result) { call.Finish(result); }});
      });
  routes.Answer(KRIGER_RPC(GetServerInfo), Need::kAnyRole,
                [info = DescribeServer(parts.home)](
                    const Caller&, const auto&) { return info; });
  routes.Answer(KRIGER_RPC(Shutdown), Need::kAdmin,
                [&parts](const Caller&, const auto&) {
                  parts.lifetime.RequestEnd();
                  return absl::OkStatus();
                });
}

}  // namespace kriger::server
