#ifndef KRIGER_SERVER_PARTS_H_
#define KRIGER_SERVER_PARTS_H_

#include <memory>

#include "absl/time/clock.h"
#include "os/home.h"
#include "server/call_table.h"
#include "server/call_tally.h"
#include "server/dashboard.h"
#include "server/lifetime.h"
#include "server/listener_record.h"
#include "server/tls.h"
#include "server/token_table.h"
#include "tuner/tuner.h"

namespace kriger::server {

// What the handlers of a running server work with.
struct Parts {
  const os::Home home;
  // Its address is empty if gRPC listens only on the home's socket.
  const TcpListener tcp;
  // Null without a certificate.
  const std::shared_ptr<const TlsIdentity> tls;
  tuner::Tuner& tuner;
  TokenTable& tokens;
  Lifetime& lifetime;

  const absl::Time start_time = absl::Now();
  CallTallies tallies;
  CallTable calls;
  Dashboard dashboard{*this};
};

}  // namespace kriger::server

#endif  // KRIGER_SERVER_PARTS_H_
