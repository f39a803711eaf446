#ifndef KRIGER_SERVER_GRPC_SERVER_H_
#define KRIGER_SERVER_GRPC_SERVER_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "os/home.h"
#include "server/lifetime.h"
#include "server/listener_record.h"
#include "server/token_table.h"
#include "tuner/tuner.h"

namespace kriger::server {

// Serves a Tuner over gRPC, with health checks and reflection, until destroyed.
class GrpcServer {
 public:
  struct Options {
    os::Home home;
    // The path at which the home's socket is bound.
    std::string socket;
    // Its address may be empty.
    TcpListener tcp;
  };

  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(
      const Options& options, tuner::Tuner& tuner, TokenTable& tokens,
      Lifetime& lifetime);

  // Lets the calls that are under way finish.
  virtual ~GrpcServer() = default;

  // The bound HOST:PORT, or empty.
  virtual std::string TcpAddress() const = 0;
};

}  // namespace kriger::server

#endif  // KRIGER_SERVER_GRPC_SERVER_H_
