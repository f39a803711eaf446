// Loads a server with calls, for speed/load.py.
//
//   call_load ADDRESS (empty | report) CALLS LEVEL TRIAL...
//
// Each TRIAL is a client with a connection of its own, which makes CALLS calls,
// each as soon as the last is answered. `report` sends the curve
// loss = LEVEL + 1 / step; `empty` calls GetServerInfo instead. Prints the
// seconds that all took, the number of answers that said to stop, and each
// call's seconds.

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <chrono>
#include <cstdlib>
#include <deque>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kriger/v1/service.grpc.pb.h"

namespace kriger::benchmarks {
namespace {

using Clock = std::chrono::steady_clock;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void Check(const grpc::Status& status) {
  if (status.ok()) return;
  std::cerr << status.error_message() << '\n';
  std::exit(EXIT_FAILURE);
}

struct Load {
  bool reports = false;
  int calls = 0;
  double level = 0;
};

class Client {
 public:
  // Connects, so that no timed call has to.
  Client(const std::string& address, std::string trial)
      : trial_(std::move(trial)) {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    stub_ = v1::Tuner::NewStub(grpc::CreateCustomChannel(
        address, grpc::InsecureChannelCredentials(), arguments));
    Check(stub_->GetServerInfo(&context_.emplace(), {}, &info_));
  }

  // Starts the next call, if one is left. Its tag in `queue` is this client.
  bool StartCall(const Load& load, grpc::CompletionQueue& queue) {
    if (step_++ == load.calls) return false;
    start_ = Clock::now();
    // Kriger's clients, too, send a deadline and a request id.
    context_.emplace().set_deadline(std::chrono::system_clock::now() +
                                    std::chrono::minutes(1));
    if (!load.reports) {
      stub_->AsyncGetServerInfo(&*context_, {}, &queue)
          ->Finish(&info_, &status_, this);
      return true;
    }
    v1::ReportMetricRequest request;
    request.set_name(trial_);
    request.set_step(step_);
    request.set_request_id(trial_ + "/steps/" + std::to_string(step_));
    (*request.mutable_metrics())["loss"] = load.level + 1.0 / step_;
    stub_->AsyncReportMetric(&*context_, request, &queue)
        ->Finish(&answer_, &status_, this);
    return true;
  }

  // Gives the seconds of the call that has been answered.
  double EndCall() const {
    Check(status_);
    return SecondsSince(start_);
  }

  bool told_to_stop() const { return answer_.should_stop(); }

 private:
  const std::string trial_;
  std::unique_ptr<v1::Tuner::Stub> stub_;
  std::optional<grpc::ClientContext> context_;
  int step_ = 0;
  Clock::time_point start_;
  grpc::Status status_;
  v1::ServerInfo info_;
  v1::ReportMetricResponse answer_;
};

void Run(const Load& load, std::deque<Client>& clients) {
  grpc::CompletionQueue queue;
  std::vector<double> latencies;
  latencies.reserve(clients.size() * load.calls);
  int verdicts = 0;
  int in_flight = 0;
  const Clock::time_point start = Clock::now();
  for (Client& client : clients) {
    if (client.StartCall(load, queue)) ++in_flight;
  }
  void* tag = nullptr;
  bool ok = false;
  while (in_flight > 0 && queue.Next(&tag, &ok)) {
    Client& client = *static_cast<Client*>(tag);
    latencies.push_back(client.EndCall());
    if (client.told_to_stop()) ++verdicts;
    if (!client.StartCall(load, queue)) --in_flight;
  }
  std::cout << SecondsSince(start) << '\n' << verdicts << '\n';
  for (const double latency : latencies) std::cout << latency << '\n';
}

}  // namespace
}  // namespace kriger::benchmarks

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 5) {
    std::cerr << "run this through benchmarks/run\n";
    return EXIT_FAILURE;
  }
  std::deque<kriger::benchmarks::Client> clients;
  for (size_t i = 4; i < words.size(); ++i) {
    clients.emplace_back(words[0], words[i]);
  }
  kriger::benchmarks::Run({.reports = words[1] == "report",
                           .calls = std::stoi(words[2]),
                           .level = std::stod(words[3])},
                          clients);
}
