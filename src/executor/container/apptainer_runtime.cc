// Apptainer and Singularity. They have no daemon, so a shell waits for each
// container and keeps its state in the attempt's folder:
//
//   NAME.pid    a link to the shell's process id
//   NAME.out    what the engine and the supervisor print
//   NAME.exit   the exit code

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <mutex>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "executor/container/runtime.h"
#include "executor/container/sif_images.h"
#include "os/clock.h"
#include "os/machine.h"
#include "os/process_table.h"

namespace kriger::executor {
namespace {

using internal::Launch;

constexpr absl::Duration kStartLimit = absl::Minutes(2);
// A killed engine would leave its control group and unpacked image behind.
constexpr absl::Duration kCleanUpLimit = absl::Seconds(5);
constexpr absl::Duration kPause = absl::Milliseconds(20);
constexpr int64_t kProbeMemoryBytes = int64_t{1} << 30;

// Has the attempt's id, in the shell and in the container.
constexpr char kMarker[] = "KRIGER_CONTAINER";

// $0 is the start of the files' names. Only one shell gets to make the link,
// and the outer one ends when that is settled, as its pipe is closed.
constexpr char kStart[] = R"(unset KRIGER_SUBMITS
{ sh -c 'ln -s $$ "$0.pid" || exit
  exec >"$0.out" 2>&1; "$@"; echo $? >"$0.exit"' "$0" "$@" & } | cat)";

std::string MarkerOf(const Job& job) {
  return absl::StrCat(kMarker, "=", job.id());
}

std::string FileOf(const Job& job, const std::string& name, const char* end) {
  return absl::StrCat(job.folder.path(), "/", name, end);
}

std::optional<ContainerState> StateOf(const Job& job, const std::string& name) {
  std::error_code no_link;
  const std::string link =
      std::filesystem::read_symlink(FileOf(job, name, ".pid"), no_link);
  pid_t shell = 0;
  if (!absl::SimpleAtoi(link, &shell)) return std::nullopt;
  // Asked first: only a dead shell's files are final.
  ContainerState state{.is_running =
                           os::HasEnvironmentEntry(shell, MarkerOf(job))};
  if (!absl::SimpleAtoi(os::ReadFile(FileOf(job, name, ".exit")).value_or(""),
                        &state.exit_code)) {
    state.exit_code = state.is_running ? 0 : 128 + SIGKILL;
  }
  return state;
}

bool HasShell(const Job& job) {
  for (int replica = 0; replica < SupervisorCount(job.launch); ++replica) {
    const auto state = StateOf(job, ContainerName(job.launch, replica));
    if (state && state->is_running) return true;
  }
  return false;
}

std::vector<os::ProcessInfo> ProcessesOf(const Job& job) {
  const std::string marker = MarkerOf(job);
  return os::SelectTrees(
      os::ListProcesses(), [&marker](const os::ProcessInfo& process) {
        return os::HasEnvironmentEntry(process.id.pid, marker);
      });
}

void AwaitShells(const Job& job) {
  const absl::Duration deadline = os::Uptime() + kCleanUpLimit;
  while (HasShell(job) && os::Uptime() < deadline) absl::SleepFor(kPause);
}

class ApptainerRuntime final : public Runtime {
 public:
  ApptainerRuntime(const ProgramRunner& runner, const std::string& cache)
      : runner_(runner), images_(runner, cache) {}

  absl::StatusOr<std::optional<Pull>> PullFor(
      const Launch& launch, const std::string& image) override {
    return images_.PullFor(launch, image);
  }

  // Only a try tells whether the system lets this user set limits. It takes an
  // image, so until there is one they count as possible.
  absl::StatusOr<Abilities> AbilitiesFor(const Launch& launch) override {
    RETURN_IF_ERROR(os::CheckRunnable(EngineCommand(launch, {})));
    Abilities abilities{.limits_cpus = true,
                        .limits_memory = true,
                        .cores = static_cast<double>(os::ThisMachine().cores)};
    const v1::Resources& resources = launch.resources();
    if (!os::Exists(images_.PathOf(launch.image()))) return abilities;
    if (resources.cpus() > 0) {
      ASSIGN_OR_RETURN(abilities.limits_cpus, Accepts(launch, "--cpus=1"));
    }
    if (resources.memory_bytes() > 0) {
      ASSIGN_OR_RETURN(
          abilities.limits_memory,
          Accepts(launch, absl::StrCat("--memory=", kProbeMemoryBytes)));
    }
    return abilities;
  }

  absl::Status Start(const Job& job, const Container& container,
                     const Words& gpus) override {
    ASSIGN_OR_RETURN(const Abilities abilities, AbilitiesFor(job.launch));
    os::Command command{
        {"/bin/sh", "-c", kStart, FileOf(job, container.name, ""),
         job.spec().engine(), "--quiet", "--nocolor", "exec",
         "--env=" + MarkerOf(job)},
        job.environment()};
    if (!gpus.empty()) command.arguments.emplace_back("--nv");
    Append(LimitOptions(container, abilities), command.arguments);
    // Only there can the supervisor see that the limit has killed its trial.
    if (container.memory_bytes > 0 && abilities.limits_memory) {
      command.arguments.emplace_back("--bind=/sys/fs/cgroup");
    }
    Append(
        ApptainerArguments(container, images_.PathOf(container.image),
                           images_.WorkingDirOf(job.launch, container.image)),
        command.arguments);
    // It would pass these on even with --cleanenv.
    std::erase_if(command.environment, [](const auto& variable) {
      return absl::EndsWithIgnoreCase(variable.first, "_proxy");
    });
    command.environment[kMarker] = command.environment[kSubmitsVariable] =
        job.id();
    ASSIGN_OR_RETURN(const ProgramResult ran,
                     runner_.Run(command, kStartLimit));
    if (StateOf(job, container.name)) return absl::OkStatus();
    return absl::UnavailableError(absl::StrCat(
        "cannot start ", job.spec().engine(), ": ", ran.Complaint()));
  }

  absl::StatusOr<ContainerStates> List(
      const std::vector<JobPtr>& jobs) override {
    ContainerStates states;
    for (const JobPtr& job : jobs) {
      for (int replica = 0; replica < SupervisorCount(job->launch); ++replica) {
        const std::string name = ContainerName(job->launch, replica);
        if (const auto state = StateOf(*job, name)) states[name] = *state;
      }
    }
    return states;
  }

  std::string LastWords(const Job& job, const std::string& name) override {
    const ProgramResult printed{
        .output = os::ReadFile(FileOf(job, name, ".out")).value_or("")};
    return printed.output.empty() ? "" : printed.Complaint();
  }

  absl::Status Remove(const Job& job) override {
    // A container ends with its supervisor, which may never come to an end.
    if (!job.has_exited) {
      Kill(job, [&job](pid_t pid) {
        const std::string words =
            os::ReadFile(absl::StrCat("/proc/", pid, "/cmdline")).value_or("");
        return absl::EndsWith(words.c_str(), "/kriger-supervisor") &&
               absl::StrContains(words, job.folder.path());
      });
    }
    AwaitShells(job);
    if (!Kill(job, [](pid_t) { return true; })) return absl::OkStatus();
    return absl::UnavailableError("its processes are still ending");
  }

 private:
  // Whether there were any.
  static bool Kill(const Job& job, const std::function<bool(pid_t)>& is_meant) {
    bool has_any = false;
    for (const os::ProcessInfo& process : ProcessesOf(job)) {
      if (!is_meant(process.id.pid) || !os::IsRunning(process.id)) continue;
      kill(process.id.pid, SIGKILL);
      has_any = true;
    }
    return has_any;
  }

  absl::StatusOr<bool> Accepts(const Launch& launch,
                               const std::string& option) {
    const std::string key = EngineKey(launch) + launch.image() + option;
    const std::lock_guard lock(mutex_);
    if (accepted_.contains(key)) return accepted_[key];
    ASSIGN_OR_RETURN(
        const ProgramResult result,
        runner_.Run(EngineCommand(
                        launch, {"exec", option, images_.PathOf(launch.image()),
                                 "/bin/sh", "-c", ":"}),
                    kStartLimit));
    return accepted_[key] = result.ok();
  }

  const ProgramRunner& runner_;
  const SifImages images_;
  std::mutex mutex_;
  std::map<std::string, bool> accepted_;
};

}  // namespace

std::unique_ptr<Runtime> MakeApptainerRuntime(const ProgramRunner& runner,
                                              const std::string& cache) {
  return std::make_unique<ApptainerRuntime>(runner, cache);
}

}  // namespace kriger::executor
