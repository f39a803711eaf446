// The calls of dashboard.proto, and who may make each.

#include "kriger/v1/dashboard.grpc.pb.h"
#include "server/router.h"

namespace kriger::server {

void AddDashboardRoutes(Router& router) {
  using Stubs = v1::Dashboard::AsyncService;
  using tuner::Tuner;
  Routes<v1::Dashboard> routes(router);
  Dashboard& dashboard = router.parts().dashboard;
  routes.Forward(KRIGER_RPC(TabulateTrials), Need::kRead,
                 &Tuner::TabulateTrials);
  routes.Forward(KRIGER_RPC(BatchGetTrials), Need::kRead,
                 &Tuner::BatchGetTrials);
  routes.Answer(KRIGER_RPC(OpenDashboard), Need::kRead,
                [&dashboard](const Caller& caller, const auto& request) {
                  return dashboard.Open(caller, request);
                });
  routes.Answer(
      KRIGER_RPC(CloseDashboard), Need::kAdmin,
      [&dashboard](const Caller&, const auto&) { return dashboard.Close(); });
}

}  // namespace kriger::server
