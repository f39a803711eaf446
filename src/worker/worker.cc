#include "worker/worker.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "executor/gpu_list.h"
#include "executor/local_executor.h"
#include "os/log.h"
#include "os/machine.h"
#include "worker/foreman.h"
#include "worker/sweeper.h"

namespace kriger::worker {
namespace {

absl::StatusOr<os::Descriptor> TakeSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  // Under nohup it is ignored, and stays so.
  struct sigaction on_hangup = {};
  sigaction(SIGHUP, nullptr, &on_hangup);
  if (on_hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // Trials must be carried on although nobody reads the messages.
  std::signal(SIGPIPE, SIG_IGN);
  os::Descriptor fd(signalfd(-1, &signals, SFD_CLOEXEC));
  if (!fd.valid()) return os::ErrnoError("listen to", "signals");
  return fd;
}

internal::Worker DescribeMachine(const Options& options,
                                 const Premises& premises, int gpus) {
  const os::Machine machine = os::ThisMachine();
  internal::Worker worker;
  worker.set_id(premises.worker_id());
  worker.set_name(ToUtf8(options.name));
  worker.set_pool(ToUtf8(options.pool));
  worker.set_slots(static_cast<int>(options.slots.value_or(std::max(1, gpus))));
  worker.set_cores(machine.cores);
  worker.set_memory_bytes(machine.memory_bytes);
  worker.set_gpus(gpus);
  SetDuration(options.lease, worker.mutable_lease());
  return worker;
}

os::Environment VariablesToShow(const std::vector<executor::Gpu>& gpus) {
  os::Environment variables = os::CurrentEnvironment();
  std::erase_if(variables, [](const auto& variable) {
    return !variable.first.ends_with("_NUM_THREADS") &&
           variable.first != executor::kVisibleDevices;
  });
  if (gpus.empty()) return variables;
  variables[executor::kVisibleDevices] = absl::StrJoin(
      gpus, ",", [](std::string* out, const auto& gpu) { *out += gpu.name; });
  return variables;
}

void Introduce(const internal::Worker& worker, const Premises& premises) {
  os::Log(absl::StrFormat(
      "worker %s%s has %s, %s, %.1f GiB of memory and %s, and works in %s",
      worker.name(), worker.pool().empty() ? "" : " of pool " + worker.pool(),
      CountOf(worker.slots(), "slot"), CountOf(worker.cores(), "core"),
      static_cast<double>(worker.memory_bytes()) / (1 << 30),
      worker.gpus() == 0 ? "no GPU" : CountOf(worker.gpus(), "GPU"),
      ToUtf8(premises.path())));
}

// Runs the foreman on another thread, and passes the signals on to it.
absl::Status Oversee(Foreman& foreman, int signals) {
  const os::Descriptor ended(eventfd(0, EFD_CLOEXEC));
  if (!ended.valid()) return os::ErrnoError("make", "an event");
  absl::Status status;
  std::thread thread([&] {
    status = foreman.Run();
    eventfd_write(ended.get(), 1);
  });
  std::array<pollfd, 2> events = {
      {{ended.get(), POLLIN, 0}, {signals, POLLIN, 0}}};
  bool is_urged = false;
  while (poll(events.data(), events.size(), -1) < 0 || events[0].revents == 0) {
    signalfd_siginfo info;
    if (events[1].revents == 0 || read(signals, &info, sizeof(info)) <= 0) {
      continue;
    }
    // A terminal that closes may say so twice, and never means to hurry.
    if (!std::exchange(is_urged, true) || info.ssi_signo != SIGHUP) {
      foreman.Urge();
    }
  }
  thread.join();
  return status;
}

}  // namespace

absl::Status Work(const Options& options, client::Connection& connection) {
  ASSIGN_OR_RETURN(const os::Descriptor signals, TakeSignals());
  ASSIGN_OR_RETURN(const Premises premises, Premises::Open(options.folder));
  // Whoever has the token can run commands on the server.
  os::Environment environment = os::CurrentEnvironment();
  environment.erase("KRIGER_TOKEN");
  const std::vector<executor::Gpu> gpus =
      executor::GpuList().VisibleTo(environment);
  const internal::Worker worker =
      DescribeMachine(options, premises, static_cast<int>(gpus.size()));
  ASSIGN_OR_RETURN(
      const std::unique_ptr<executor::Executor> executor,
      executor::MakeLocalExecutor({.attempts_dir = premises.attempts(),
                                   .supervisor_path = premises.supervisor(),
                                   .notify = [](const std::string&) {},
                                   .environment = std::move(environment)}));
  Introduce(worker, premises);
  const std::jthread sweeper =
      StartSweeper(*executor, ToDuration(worker.lease()));
  ServerLine line(connection);
  Foreman foreman({.worker = worker,
                   .premises = premises,
                   .variables = VariablesToShow(gpus),
                   .executor = *executor,
                   .line = line},
                  connection.address().Text());
  return Oversee(foreman, signals.get());
}

}  // namespace kriger::worker
