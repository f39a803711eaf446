// Plays many workers, for speed/workers.py.
//
//   worker_load ADDRESS TOKEN WORKERS REPORTS
//
// Each has a connection of its own and one slot, and speaks workers.proto as
// `kriger worker` does, but runs no program. Once all have a trial it prints
// "running", and waits for a line of input. Each then reports loss = trial + 1
// / step and logs a line, once a second, REPORTS times. Then it prints
// "reported" and waits again. Last, each trial ends with a small file, and it
// prints each report's seconds until it was acknowledged.

#include <cstdlib>
#include <iostream>
#include <latch>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "base/proto_time.h"
#include "client/channel.h"
#include "kriger/internal/workers.pb.h"
#include "os/clock.h"

namespace kriger::benchmarks {
namespace {

using internal::RelayReply;
using internal::RelayRequest;

constexpr absl::Duration kLimit = absl::Minutes(2);

void Check(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << status << '\n';
  std::_Exit(EXIT_FAILURE);
}

class SimulatedWorker {
 public:
  SimulatedWorker(const client::Address& address, const std::string& token,
                  int number) {
    auto channel = client::Channel::Open(address, token);
    Check(channel.status());
    channel_ = *std::move(channel);
    internal::Worker& worker = *check_in_.mutable_worker();
    worker.set_id(absl::StrCat("simulated-", number));
    worker.set_name(worker.id());
    worker.set_slots(1);
    SetDuration(absl::Minutes(1), worker.mutable_lease());
    relay_.set_worker_id(worker.id());
  }

  void StartTrial() {
    internal::CheckInResponse response;
    while (response.assignments().empty()) response = CheckIn({});
    trial_ = response.assignments(0).trial_id();
    relay_.set_attempt_id(response.assignments(0).attempt_id());
    check_in_.add_attempt_ids(relay_.attempt_id());
    lease_keeper_ = std::jthread([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) CheckIn(stop);
    });
    RelayRequest fetch;
    fetch.set_wants_manifest(true);
    Relay(fetch);
    fetch.Clear();
    fetch.mutable_wants_files()->set_max_bytes(1 << 20);
    Relay(fetch);
    RelayRequest start;
    AddEntry(start).set_started_pid(1);
    Relay(start);
  }

  void Report(int step) {
    RelayRequest request;
    internal::Report& report = *AddEntry(request).mutable_report();
    report.set_channel(v1::RPC);
    v1::Measurement& measurement = *report.mutable_measurement();
    measurement.set_step(step);
    (*measurement.mutable_metrics())["loss"] =
        static_cast<double>(trial_) + 1.0 / step;
    request.set_log(absl::StrCat("finished step ", step, "\n"));
    Relay(request);
  }

  void EndTrial() {
    RelayRequest save;
    save.set_batch(1);
    save.set_ends_batch(true);
    internal::FilePiece& piece = *save.add_files();
    piece.set_content(absl::StrCat(trial_));
    internal::FileEntry& entry = *piece.mutable_entry();
    entry.set_path("model");
    entry.set_kind(internal::FileEntry::REGULAR);
    entry.set_mode(0644);
    entry.set_size(std::ssize(piece.content()));
    Relay(save);
    RelayRequest end;
    AddEntry(end).mutable_exit()->set_exit_code(0);
    end.set_is_finished(true);
    Relay(end);
    lease_keeper_ = {};
  }

 private:
  internal::CheckInResponse CheckIn(const std::stop_token& stop) {
    check_in_.set_serial(check_in_.serial() + 1);
    internal::CheckInResponse response;
    const absl::Status status = channel_->Call(
        "/kriger.internal.Workers/CheckIn", check_in_, response, kLimit, stop);
    if (!stop.stop_requested()) Check(status);
    return response;
  }

  internal::JournalEntry& AddEntry(RelayRequest& request) {
    internal::JournalEntry& entry = *request.add_entries();
    entry.set_sequence(++sequence_);
    SetTime(absl::Now(), entry.mutable_time());
    return entry;
  }

  void Relay(const RelayRequest& request) {
    *relay_.mutable_request() = request;
    relay_.mutable_request()->set_log_offset(log_size_);
    log_size_ += std::ssize(request.log());
    RelayReply reply;
    Check(channel_->Call("/kriger.internal.Workers/Relay", relay_, reply,
                         kLimit));
    if (reply.sequence() != sequence_ || reply.log_size() != log_size_ ||
        reply.files_done() != request.files_size() ||
        reply.is_complete() != request.is_finished()) {
      Check(absl::DataLossError(reply.ShortDebugString()));
    }
  }

  std::unique_ptr<client::Channel> channel_;
  internal::CheckInRequest check_in_;
  internal::WorkerRelayRequest relay_;
  int64_t trial_ = 0;
  int64_t sequence_ = 0;
  int64_t log_size_ = 0;
  std::jthread lease_keeper_;
};

// The workers wait there until the caller has had a look at the server.
class Milestone {
 public:
  explicit Milestone(int workers) : reached_(workers) {}

  void Reach() {
    reached_.count_down();
    released_.wait();
  }

  void Announce(const char* name) {
    reached_.wait();
    std::cout << name << '\n' << std::flush;
    if (std::string line; !std::getline(std::cin, line)) {
      Check(absl::CancelledError("the input has ended"));
    }
    released_.count_down();
  }

 private:
  std::latch reached_;
  std::latch released_{1};
};

void Run(const client::Address& address, const std::string& token, int workers,
         int reports) {
  Milestone running(workers);
  Milestone reported(workers);
  std::vector<std::vector<double>> seconds(workers);
  const auto work = [&](int number) {
    SimulatedWorker worker(address, token, number);
    worker.StartTrial();
    running.Reach();
    // Spread over the second, as independent trials would be.
    const absl::Duration start =
        os::Uptime() + absl::Seconds(1) * number / workers;
    for (int step = 1; step <= reports; ++step) {
      // From when it was due, so that falling behind shows.
      const absl::Duration due = start + absl::Seconds(step - 1);
      absl::SleepFor(due - os::Uptime());
      worker.Report(step);
      seconds[number].push_back(absl::ToDoubleSeconds(os::Uptime() - due));
    }
    reported.Reach();
    worker.EndTrial();
  };
  std::vector<std::jthread> threads;
  threads.reserve(workers);
  for (int number = 0; number < workers; ++number) {
    threads.emplace_back(work, number);
  }
  running.Announce("running");
  reported.Announce("reported");
  for (const std::vector<double>& of_one : seconds) {
    for (const double each : of_one) std::cout << each << '\n';
  }
}

}  // namespace
}  // namespace kriger::benchmarks

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() != 4) {
    std::cerr << "usage: worker_load ADDRESS TOKEN WORKERS REPORTS\n";
    return 2;
  }
  // Debian's Abseil would check the order of gRPC's locks at every call.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  const auto address = kriger::client::Address::Parse(words[0]);
  kriger::benchmarks::Check(address.status());
  kriger::benchmarks::Run(*address, words[1], std::stoi(words[2]),
                          std::stoi(words[3]));
}
