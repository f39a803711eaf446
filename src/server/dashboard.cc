#include "server/dashboard.h"

#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "dashboard/page.h"
#include "google/protobuf/util/json_util.h"
#include "os/files.h"
#include "os/log.h"
#include "server/access.h"
#include "server/http/answers.h"
#include "server/http/json_api.h"
#include "server/metrics.h"
#include "server/parts.h"
#include "server/tcp_listener.h"

namespace kriger::server {
namespace {

constexpr char kDefaultAddress[] = "127.0.0.1:7780";
// A link that was printed in the evening should still work in the morning.
constexpr absl::Duration kStayAfterVisit = absl::Hours(24);

std::string HostOf(const std::string& address) {
  return address.substr(0, address.rfind(':'));
}

// The page holds no data, so it needs no token. Its policy is in its own head,
// but for the part that only a header can give.
void SendPage(http::Exchange& exchange) {
  http::SendCompressed(
      exchange,
      {.headers = {{"Content-Type", "text/html; charset=utf-8"},
                   {"X-Content-Type-Options", "nosniff"},
                   {"Content-Security-Policy", "frame-ancestors 'self'"},
                   {"Cache-Control", "no-cache"}}},
      dashboard::Page());
}

}  // namespace

Dashboard::Dashboard(Parts& parts)
    : parts_(parts), listener_([this](http::Exchange& exchange) {
        if (const absl::Status status = Route(exchange); !status.ok())
          http::SendError(exchange, status);
      }) {
  settings_.set_listen(kDefaultAddress);
}

void Dashboard::Start() {
  const std::lock_guard lock(opening_mutex_);
  started_.count_down();
  const absl::StatusOr<std::string> json = os::ReadFile(SettingsFile());
  if (!json.ok()) return;
  v1::OpenDashboardRequest stored;
  const absl::Status status =
      google::protobuf::util::JsonStringToMessage(*json, &stored).ok() &&
              !stored.listen().empty()
          ? Listen(stored)
          : absl::DataLossError(SettingsFile() + " is damaged");
  if (status.ok()) return;
  os::Log(absl::StrCat("the dashboard stays closed: ", status.message()));
}

absl::StatusOr<v1::OpenDashboardResponse> Dashboard::Open(
    const Caller& caller, const v1::OpenDashboardRequest& request) {
  started_.wait();
  const std::lock_guard lock(opening_mutex_);
  if (is_shut_down_) return absl::AbortedError("the server was shut down");
  if (caller.is_admin()) {
    RETURN_IF_ERROR(Reopen(request));
  } else if (CurrentRules() == nullptr || request.ByteSizeLong() > 0) {
    return Authorize(caller, Need::kAdmin, "opening or moving the dashboard");
  }
  v1::OpenDashboardResponse response;
  response.set_address(
      AddressForOthers(settings_.listen()).value_or(settings_.listen()));
  response.set_tls(TlsFor(settings_) != nullptr);
  // The owner's token would outlast a revocation.
  response.set_token(caller.grant ? caller.secret : CurrentRules()->token);
  return response;
}

std::string Dashboard::SettingsFile() const {
  return parts_.home.path() + "/dashboard.json";
}

const TlsIdentity* Dashboard::TlsFor(
    const v1::OpenDashboardRequest& settings) const {
  const bool is_plain = settings.insecure() || IsLoopback(settings.listen());
  return is_plain ? nullptr : parts_.tls.get();
}

absl::Status Dashboard::Reopen(const v1::OpenDashboardRequest& request) {
  v1::OpenDashboardRequest wanted = request;
  if (request.listen().empty()) {
    wanted = settings_;
    if (request.insecure()) wanted.set_insecure(true);
    if (!request.allowed_hosts().empty())
      *wanted.mutable_allowed_hosts() = request.allowed_hosts();
  }
  absl::Status status = Listen(wanted);
  if (absl::IsFailedPrecondition(status) && request.listen().empty()) {
    wanted.set_listen(HostOf(wanted.listen()) + ":0");
    status = Listen(wanted);
  }
  RETURN_IF_ERROR(status);
  parts_.lifetime.StayUntil(absl::Now() + kStayAfterVisit);

  std::string json;
  if (google::protobuf::util::MessageToJsonString(settings_, &json).ok())
    status =
        os::ReplaceFile(SettingsFile(), json, os::Durability::kSurvivesKill);
  // A full disk is a time when people want to look.
  if (!status.ok()) os::Log(status.message());
  return absl::OkStatus();
}

absl::Status Dashboard::Listen(v1::OpenDashboardRequest settings) {
  Rules rules;
  const TlsIdentity* const tls = TlsFor(settings);
  RETURN_IF_ERROR(CheckListenAddress(settings.listen(),
                                     tls != nullptr || settings.insecure()));
  ASSIGN_OR_RETURN(rules.token, OwnerToken(parts_.home, parts_.tcp.token));
  ASSIGN_OR_RETURN(rules.hosts, http::Hosts::For(settings));
  const auto before = CurrentRules();
  // They are in force before the first connection is accepted.
  SetRules(std::make_shared<const Rules>(std::move(rules)));
  if (before == nullptr || settings.listen() != settings_.listen() ||
      tls != TlsFor(settings_)) {
    absl::StatusOr<int> port = listener_.Listen(settings.listen(), tls);
    if (!port.ok()) {
      SetRules(before);
      if (before == nullptr) return port.status();
      return absl::FailedPreconditionError(absl::StrCat(
          port.status().message(), "; the dashboard stays on ",
          settings_.listen(), " until `kriger dashboard --close`"));
    }
    settings.set_listen(absl::StrCat(HostOf(settings.listen()), ":", *port));
    os::Log("the dashboard is on " + settings.listen());
  }
  settings_ = std::move(settings);
  return absl::OkStatus();
}

absl::Status Dashboard::Close() {
  const std::lock_guard lock(opening_mutex_);
  if (is_shut_down_) return absl::AbortedError("the server was shut down");
  RETURN_IF_ERROR(os::RemoveTree(SettingsFile()));
  listener_.Stop();
  SetRules(nullptr);
  settings_.Clear();
  settings_.set_listen(kDefaultAddress);
  parts_.lifetime.StayUntil(absl::UnixEpoch());
  return absl::OkStatus();
}

void Dashboard::ShutDown() {
  std::unique_lock lock(opening_mutex_);
  is_shut_down_ = true;
  // A handler may be waiting for the lock.
  lock.unlock();
  listener_.Drain();
}

std::shared_ptr<const Dashboard::Rules> Dashboard::CurrentRules() {
  const std::lock_guard lock(rules_mutex_);
  return rules_;
}

void Dashboard::SetRules(std::shared_ptr<const Rules> rules) {
  const std::lock_guard lock(rules_mutex_);
  rules_ = std::move(rules);
}

absl::Status Dashboard::Route(http::Exchange& exchange) {
  const auto rules = CurrentRules();
  if (rules == nullptr)
    return absl::UnavailableError("the dashboard is closed");
  RETURN_IF_ERROR(
      rules->hosts.Check(exchange.Header("Host"), exchange.Header("Origin")));

  std::optional<Lifetime::Call> under_way;
  const auto identify = [&](const std::string& authorization) {
    absl::StatusOr<Caller> caller = Authenticate(
        /*on_home_socket=*/false, authorization, rules->token, parts_.tokens);
    if (!caller.ok()) LogRefusal("an HTTP client", caller.status());
    if (caller.ok()) under_way.emplace(parts_.lifetime);
    if (caller.ok() && !caller->attempt_token)
      parts_.lifetime.StayUntil(absl::Now() + kStayAfterVisit);
    if (!caller.ok() && authorization.empty()) {
      caller = absl::UnauthenticatedError(
          "send \"Authorization: Bearer TOKEN\", with the token in the link "
          "that `kriger dashboard` prints");
    }
    return caller;
  };
  // Only a path's end counts, so a proxy need not strip its prefix.
  const std::string path = exchange.Path();
  const size_t last = path.rfind('/') + 1;
  const std::string name = path.substr(last);
  if (absl::EndsWith(path.substr(0, last), "/v1/") && !name.empty())
    return http::AnswerCall(parts_.calls, name, identify, exchange);
  const std::string method = exchange.Method();
  if (method == "POST" && name == "download")
    return http::AnswerDownload(parts_.calls, identify, exchange);
  if (method != "GET" && method != "HEAD") {
    return absl::NotFoundError(
        "calls are at /v1/NAME, such as /v1/ListStudies");
  }
  if (name == "metrics") {
    ASSIGN_OR_RETURN(const Caller caller,
                     identify(exchange.Header("Authorization")));
    RETURN_IF_ERROR(Authorize(caller, Need::kRead, "/metrics"));
    http::SendCompressed(exchange, http::InertHead(kMetricsType),
                         MetricsText(parts_));
    return absl::OkStatus();
  }
  SendPage(exchange);
  return absl::OkStatus();
}

}  // namespace kriger::server
