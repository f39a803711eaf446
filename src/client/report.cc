#include "kriger/report.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <memory>
#include <mutex>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "client/address.h"
#include "client/channel.h"
#include "client/methods.h"
#include "client/requests.h"
#include "os/entropy.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/report_file.h"

namespace kriger {
namespace {

constexpr absl::Duration kDeadline = absl::Seconds(2);
// How long a server that missed the deadline is left alone.
constexpr absl::Duration kRest = absl::Minutes(1);

// What a launched trial is told in its environment.
struct Destination {
  static Destination FromEnvironment() {
    const auto get = [](const char* name) {
      return os::GetVariable(name).value_or("");
    };
    return {.trial = get("KRIGER_TRIAL_NAME"),
            .address = get("KRIGER_REPORT_ADDRESS"),
            .token = get("KRIGER_REPORT_TOKEN"),
            .file = get(os::kReportFileVariable)};
  }
  bool operator==(const Destination&) const = default;

  // Its time of change is the last missed deadline. It is a file because each
  // `kriger report` is a new process.
  std::string slow_marker() const { return file + ".slow"; }

  std::string trial;
  std::string address;
  std::string token;
  std::string file;
};

// The process's channel to the server.
class Sender {
 public:
  absl::StatusOr<bool> Send(const Destination& destination,
                            const v1::ReportMetricRequest& request) {
    // Whoever holds the mutex stays behind in a fork, so this comes first.
    RETURN_IF_ERROR(client::ClaimGrpc());
    ASSIGN_OR_RETURN(const std::shared_ptr<client::Channel> channel,
                     GetChannel(destination));
    v1::ReportMetricResponse response;
    const absl::Status status =
        channel->Call(client::kReportMetric.name, request, response, kDeadline);
    if (status.ok()) return response.should_stop();

    const std::lock_guard lock(mutex_);
    channel_.reset();
    if (absl::IsDeadlineExceeded(status)) {
      slow_at_ = absl::Now();
      if (!destination.file.empty()) {
        os::Open(destination.slow_marker(), O_WRONLY | O_CREAT | O_TRUNC)
            .IgnoreError();
      }
    }
    return status;
  }

 private:
  absl::StatusOr<std::shared_ptr<client::Channel>> GetChannel(
      const Destination& destination) {
    const std::lock_guard lock(mutex_);
    if (destination != destination_) {
      destination_ = destination;
      channel_.reset();
      slow_at_ = absl::InfinitePast();
    }
    if (channel_ != nullptr) return channel_;
    if (struct stat marker;
        stat(destination.slow_marker().c_str(), &marker) == 0) {
      slow_at_ = std::max(slow_at_, absl::TimeFromTimespec(marker.st_mtim));
    }
    const auto address = client::Address::Parse(destination.address);
    if (absl::AbsDuration(absl::Now() - slow_at_) < kRest || !address.ok() ||
        (!address->socket.empty() && !client::SocketAnswers(address->socket))) {
      return absl::UnavailableError("the server is away");
    }
    ASSIGN_OR_RETURN(channel_,
                     client::Channel::Open(*address, destination.token));
    return channel_;
  }

  std::mutex mutex_;
  Destination destination_;
  std::shared_ptr<client::Channel> channel_;
  absl::Time slow_at_ = absl::InfinitePast();
};

off_t SizeOf(const std::string& path) {
  struct stat file;
  return stat(path.c_str(), &file) == 0 ? file.st_size : 0;
}

void WarnOnce(const absl::Status& status) {
  static std::atomic<bool> warned = false;
  if (status.ok() || warned.exchange(true)) return;
  std::fputs(absl::StrCat("kriger: warning: a report was not recorded: ",
                          status.message(), "\n")
                 .c_str(),
             stderr);
}

}  // namespace

bool Report(const Metrics& metrics, std::optional<int64_t> step) {
  const Destination destination = Destination::FromEnvironment();
  if (destination.trial.empty() || metrics.empty()) return false;
  v1::ReportMetricRequest request;
  request.set_name(ToUtf8(destination.trial));
  request.set_request_id(os::RandomId());
  client::SetMeasurement(metrics, step, request);

  // Without steps the order is all there is, so none may overtake the file's.
  if (!destination.address.empty() && (step || SizeOf(destination.file) == 0)) {
    static Sender& sender = *new Sender();
    const absl::StatusOr<bool> stop = sender.Send(destination, request);
    if (stop.ok()) return *stop;
    if (absl::IsInvalidArgument(stop.status()) || destination.file.empty()) {
      WarnOnce(stop.status());
      return false;
    }
  }
  const absl::StatusOr<bool> stop =
      os::FileReport(destination.file, {request.request_id(), step, metrics});
  WarnOnce(stop.status());
  return stop.value_or(false);
}

}  // namespace kriger
