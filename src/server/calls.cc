#include "server/calls.h"

#include "base/text.h"

namespace kriger::server {

grpc::Status ToGrpc(const absl::Status& status) {
  // Clients refuse headers above 8 KiB, and a byte may take three there.
  constexpr size_t kMaxStatusBytes = 2400;
  if (status.ok()) return grpc::Status::OK;
  return {static_cast<grpc::StatusCode>(status.code()),
          Abbreviate(status.message(), kMaxStatusBytes)};
}

}  // namespace kriger::server
