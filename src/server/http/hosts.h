// Keeps other web sites away from the HTTP port. The token does so too; these
// checks hold even if one has leaked to a page.

#ifndef KRIGER_SERVER_HTTP_HOSTS_H_
#define KRIGER_SERVER_HTTP_HOSTS_H_

#include <set>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kriger/v1/dashboard.pb.h"

namespace kriger::server::http {

class Hosts {
 public:
  static absl::StatusOr<Hosts> For(const v1::OpenDashboardRequest& settings);

  // Takes the values of the headers Host and Origin. Any port will do for the
  // first, since a tunnel has its own.
  absl::Status Check(const std::string& host, const std::string& origin) const;

 private:
  // The names under which it listens.
  std::set<std::string> own_;
  // Those that the user has added. They are also trusted as an Origin, because
  // a proxy may replace Host.
  std::set<std::string> allowed_;
  bool listens_everywhere_ = false;
};

}  // namespace kriger::server::http

#endif  // KRIGER_SERVER_HTTP_HOSTS_H_
