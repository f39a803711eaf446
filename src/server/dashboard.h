#ifndef KRIGER_SERVER_DASHBOARD_H_
#define KRIGER_SERVER_DASHBOARD_H_

#include <latch>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kriger/v1/dashboard.pb.h"
#include "server/access.h"
#include "server/http/hosts.h"
#include "server/http/listener.h"

namespace kriger::server {

struct Parts;

// The HTTP port: the page, the JSON API and the metrics. Its settings are kept
// in the home, so that links and open pages outlive a server. Thread-safe.
class Dashboard {
 public:
  explicit Dashboard(Parts& parts);

  // Once the table of calls is complete. Opens the port if the home's last
  // server had it open.
  void Start();

  // To any caller but an admin, it only says where the port is open.
  absl::StatusOr<v1::OpenDashboardResponse> Open(
      const Caller& caller, const v1::OpenDashboardRequest& request);
  absl::Status Close();

  // For good, and without forgetting the settings. Waits for its handlers.
  void ShutDown();

 private:
  // What a request is checked against.
  struct Rules {
    http::Hosts hosts;
    std::string token;
  };

  // Needs opening_mutex_.
  absl::Status Listen(v1::OpenDashboardRequest settings);
  std::shared_ptr<const Rules> CurrentRules();
  void SetRules(std::shared_ptr<const Rules> rules);
  absl::Status Route(http::Exchange& exchange);
  std::string SettingsFile() const;
  // Null if these settings call for plain HTTP.
  const TlsIdentity* TlsFor(const v1::OpenDashboardRequest& settings) const;
  // Needs opening_mutex_.
  absl::Status Reopen(const v1::OpenDashboardRequest& request);

  Parts& parts_;

  std::latch started_{1};
  std::mutex opening_mutex_;
  // The last that worked, with the bound port.
  v1::OpenDashboardRequest settings_;
  bool is_shut_down_ = false;

  std::mutex rules_mutex_;
  // Null while the port is closed.
  std::shared_ptr<const Rules> rules_;
  http::Listener listener_;
};

}  // namespace kriger::server

#endif  // KRIGER_SERVER_DASHBOARD_H_
