// The calls of workers.proto.

#include "kriger/internal/workers.grpc.pb.h"
#include "server/router.h"

namespace kriger::server {

void AddWorkerRoutes(Router& router) {
  using Stubs = internal::Workers::AsyncService;
  Routes<internal::Workers> routes(router);
  executor::WorkerEngine& workers = router.parts().tuner.workers();
  routes.Handle(KRIGER_RPC(CheckIn), Need::kWorker,
                [&workers](const Caller&, auto& call) {
                  workers.CheckIn(call.request(), [&call](const auto& result) {
                    call.Finish(result);
                  });
                });
  routes.Answer(KRIGER_RPC(Relay), Need::kWorker,
                [&workers](const Caller&, const auto& request) {
                  return workers.Relay(request);
                });
}

}  // namespace kriger::server
