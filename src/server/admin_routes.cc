// The calls of admin.proto, and who may make each.

#include "kriger/v1/admin.grpc.pb.h"
#include "server/router.h"

namespace kriger::server {

void AddAdminRoutes(Router& router) {
  using Stubs = v1::Admin::AsyncService;
  using tuner::Tuner;
  Routes<v1::Admin> routes(router);
  TokenTable& tokens = router.parts().tokens;
  routes.Answer(KRIGER_RPC(CreateToken), Need::kAdmin,
                [&tokens](const Caller&, const auto& request) {
                  return tokens.Create(request);
                });
  routes.Answer(
      KRIGER_RPC(ListTokens), Need::kAdmin,
      [&tokens](const Caller&, const auto&) { return tokens.List(); });
  routes.Answer(KRIGER_RPC(RevokeToken), Need::kAdmin,
                [&tokens](const Caller&, const auto& request) {
                  return tokens.Revoke(request);
                });
  routes.Forward(KRIGER_RPC(ExportStudy), Need::kRead, &Tuner::ExportStudy);
  routes.Forward(KRIGER_RPC(ImportStudy), Need::kAdmin, &Tuner::ImportStudy);
  routes.Forward(KRIGER_RPC(BackUp), Need::kAdmin, &Tuner::BackUp);
  routes.Forward(KRIGER_RPC(PruneTrials), Need::kAdmin, &Tuner::PruneTrials);
}

}  // namespace kriger::server
