// The calls of vizier.proto and operations.proto, and who may make each.

#include <memory>

#include "kriger/vizier/operations.grpc.pb.h"
#include "kriger/vizier/vizier.grpc.pb.h"
#include "server/router.h"
#include "server/vizier/service.h"

namespace kriger::server {
namespace {

void AddOperationRoutes(Router& router,
                        const std::shared_ptr<vizier::Service>& service) {
  using Stubs = google::longrunning::Operations::AsyncService;
  Routes<google::longrunning::Operations> routes(router);
  const auto get = [service](const Caller&, const auto& request) {
    return service->GetOperation(request);
  };
  routes.Answer(KRIGER_RPC(GetOperation), Need::kRead, get);
  routes.Answer(KRIGER_RPC(WaitOperation), Need::kRead, get);
}

}  // namespace

void AddVizierRoutes(Router& router) {
  using Stubs = vizier::wire::VizierService::AsyncService;
  Routes<vizier::wire::VizierService> routes(router);
  const auto service = std::make_shared<vizier::Service>(router.parts().tuner);
#define KRIGER_SERVE(Name, need)                                \
  routes.Answer(KRIGER_RPC(Name), Need::need,                   \
                [service](const Caller&, const auto& request) { \
                  return service->Name(request);                \
                })
  KRIGER_SERVE(GetStudy, kRead);
  KRIGER_SERVE(ListStudies, kRead);
  KRIGER_SERVE(LookupStudy, kRead);
  KRIGER_SERVE(GetTrial, kRead);
  KRIGER_SERVE(ListTrials, kRead);
  KRIGER_SERVE(ListOptimalTrials, kRead);
  KRIGER_SERVE(CreateStudy, kAskTell);
  KRIGER_SERVE(SuggestTrials, kAskTell);
  KRIGER_SERVE(CreateTrial, kAskTell);
  KRIGER_SERVE(AddTrialMeasurement, kAskTell);
  KRIGER_SERVE(CompleteTrial, kAskTell);
  KRIGER_SERVE(CheckTrialEarlyStoppingState, kAskTell);
  KRIGER_SERVE(StopTrial, kAskTell);
  KRIGER_SERVE(DeleteStudy, kAdmin);
  KRIGER_SERVE(DeleteTrial, kAdmin);
#undef KRIGER_SERVE
  AddOperationRoutes(router, service);
}

}  // namespace kriger::server
