// Podman and Docker, which keep their containers' states themselves.

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "executor/container/runtime.h"
#include "executor/container/sif_images.h"

namespace kriger::executor {
namespace {

using internal::Launch;

constexpr absl::Duration kQueryLimit = absl::Seconds(30);
// Rootless Podman may first have to copy the whole image.
constexpr absl::Duration kChangeLimit = absl::Minutes(10);

// Both give words: the count of cores, and the names of what is so.
constexpr char kPodmanInfo[] =
    "{{.Host.CPUs}} {{if .Host.Security.Rootless}}name=rootless {{end}}"
    "{{range .Host.CgroupControllers}}{{.}} {{end}}";
constexpr char kDockerInfo[] =
    "{{.NCPU}} {{range .SecurityOptions}}{{.}} {{end}}"
    "{{if .CPUCfsQuota}}cpu {{end}}{{if .MemoryLimit}}memory{{end}}";

Words Split(absl::string_view text, const char* separators) {
  return absl::StrSplit(text, absl::ByAnyChar(separators), absl::SkipEmpty());
}

Words GpuOptions(const Words& gpus, const Abilities& abilities) {
  if (gpus.empty()) return {};
  if (!abilities.is_podman) {
    return {absl::StrCat("--gpus=\"device=", absl::StrJoin(gpus, ","), "\"")};
  }
  Words words;
  for (const std::string& gpu : gpus) {
    words.push_back("--device=nvidia.com/gpu=" + gpu);
  }
  return words;
}

std::set<std::string> NamesOf(const Launch& launch) {
  std::set<std::string> names;
  for (int replica = 0; replica < SupervisorCount(launch); ++replica) {
    names.insert(ContainerName(launch, replica));
  }
  return names;
}

class OciRuntime final : public Runtime {
 public:
  explicit OciRuntime(const ProgramRunner& runner) : runner_(runner) {}

  absl::StatusOr<std::optional<Pull>> PullFor(
      const Launch& launch, const std::string& image) override {
    if (IsImagePath(image)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the image ", ToUtf8(image),
          " is a path, which needs job.executor.engine: apptainer"));
    }
    const std::string name = OciImageName(image);
    const Words inspect = {"image", "inspect", "--format={{.Id}}", "--", name};
    ASSIGN_OR_RETURN(const ProgramResult found,
                     runner_.Run(EngineCommand(launch, inspect), kQueryLimit));
    if (found.ok()) return std::optional<Pull>();
    const auto run = [this, launch, name, inspect] {
      // Another pull of it may just have ended.
      if (Ask(launch, inspect).ok()) return absl::OkStatus();
      return Change(launch, {"pull", "--quiet", "--", name}, kPullLimit);
    };
    return std::optional(
        Pull{.key = EngineKey(launch) + name, .image = image, .run = run});
  }

  absl::StatusOr<Abilities> AbilitiesFor(const Launch& launch) override {
    const std::string key = EngineKey(launch);
    {
      const std::lock_guard lock(mutex_);
      if (abilities_.contains(key)) return abilities_[key];
    }
    ASSIGN_OR_RETURN(const Abilities abilities, Probe(launch));
    const std::lock_guard lock(mutex_);
    return abilities_[key] = abilities;
  }

  absl::Status Start(const Job& job, const Container& container,
                     const Words& gpus) override {
    ASSIGN_OR_RETURN(const Abilities abilities, AbilitiesFor(job.launch));
    os::Command command = EngineCommand(job.launch, {"run", "--detach"});
    Append(GpuOptions(gpus, abilities), command.arguments);
    Append(OciArguments(container, abilities), command.arguments);
    // Podman's monitor may inherit it, and would then seem to be submitting a
    // job whose chief is missing.
    if (container.name == JobName(job.launch)) {
      command.environment[kSubmitsVariable] = job.id();
    }
    // The name may be taken by one that was made and never started.
    for (int tries = 1;; ++tries) {
      ASSIGN_OR_RETURN(const ProgramResult ran,
                       runner_.Run(command, kChangeLimit));
      if (ran.ok()) return absl::OkStatus();
      ASSIGN_OR_RETURN(const ContainerStates states,
                       StatesOf(job.launch, {container.name}));
      if (states.contains(container.name)) return absl::OkStatus();
      RETURN_IF_ERROR(Delete(job.launch, {container.name}));
      if (tries == 2) {
        return absl::FailedPreconditionError(
            absl::StrCat(job.spec().engine(),
                         " cannot start the container: ", ran.Complaint()));
      }
    }
  }

  absl::StatusOr<ContainerStates> List(
      const std::vector<JobPtr>& jobs) override {
    std::set<std::string> names;
    for (const JobPtr& job : jobs) names.merge(NamesOf(job->launch));
    return StatesOf(jobs[0]->launch, names);
  }

  std::string LastWords(const Job& job, const std::string& name) override {
    const auto logs = runner_.Run(
        EngineCommand(job.launch, {"logs", "--tail=10", name}), kQueryLimit);
    const bool has_any =
        logs.ok() && logs->ok() && !(logs->output + logs->errors).empty();
    return has_any ? logs->Complaint() : "";
  }

  absl::Status Remove(const Job& job) override {
    const std::set<std::string> names = NamesOf(job.launch);
    // Podman's `rm` would wait for the grace period.
    if (!job.has_exited) {
      for (const std::string& name : names) {
        RETURN_IF_ERROR(
            runner_.Run(EngineCommand(job.launch, {"kill", name}), kQueryLimit)
                .status());
      }
    }
    return Delete(job.launch, names);
  }

 private:
  absl::StatusOr<std::string> Ask(const Launch& launch, Words arguments) const {
    ASSIGN_OR_RETURN(
        ProgramResult result,
        runner_.Run(EngineCommand(launch, std::move(arguments)), kQueryLimit));
    if (!result.ok()) return absl::UnavailableError(result.Complaint());
    return std::move(result.output);
  }

  // A failure is for good only if the engine answers otherwise.
  absl::Status Change(const Launch& launch, Words arguments,
                      absl::Duration limit) const {
    ASSIGN_OR_RETURN(
        const ProgramResult result,
        runner_.Run(EngineCommand(launch, std::move(arguments)), limit));
    if (result.ok()) return absl::OkStatus();
    RETURN_IF_ERROR(Statuses(launch).status());
    return absl::FailedPreconditionError(result.Complaint());
  }

  absl::StatusOr<Abilities> Probe(const Launch& launch) const {
    // Some systems' `docker` is a script that runs Podman.
    ASSIGN_OR_RETURN(const std::string version, Ask(launch, {"--version"}));
    Abilities abilities{.is_podman = absl::StrContains(version, "podman")};
    // Docker's `info` can succeed without a daemon.
    RETURN_IF_ERROR(Statuses(launch).status());
    ASSIGN_OR_RETURN(
        const std::string info,
        Ask(launch, {"info", "--format",
                     abilities.is_podman ? kPodmanInfo : kDockerInfo}));
    const Words words = Split(info, " \n");
    const auto has = [&words](const char* word) {
      return std::ranges::count(words, word) > 0;
    };
    abilities.is_rootless = has("name=rootless");
    abilities.limits_cpus = has("cpu");
    abilities.limits_memory = has("memory");
    abilities.limits_processes = has("pids");
    if (int cores = 0; !words.empty() && absl::SimpleAtoi(words[0], &cores)) {
      abilities.cores = cores;
    }
    return abilities;
  }

  // Of all of Kriger's containers, by name: "Up 2 hours" and the like.
  absl::StatusOr<std::map<std::string, std::string>> Statuses(
      const Launch& launch) const {
    ASSIGN_OR_RETURN(
        const std::string listing,
        Ask(launch,
            {"ps", "--all", absl::StrCat("--filter=label=", kAttemptLabel),
             "--format={{.Names}} {{.Status}}"}));
    std::map<std::string, std::string> statuses;
    for (const std::string& line : Split(listing, "\n")) {
      statuses.insert(std::pair<std::string, std::string>(
          absl::StrSplit(line, absl::MaxSplits(' ', 1))));
    }
    return statuses;
  }

  absl::StatusOr<ContainerStates> StatesOf(
      const Launch& launch, const std::set<std::string>& names) const {
    ASSIGN_OR_RETURN(const auto statuses, Statuses(launch));
    ContainerStates states;
    Words unclear;
    for (const auto& [name, status] : statuses) {
      if (!names.contains(name)) continue;
      if (status.starts_with("Up")) {
        states[name].is_running = true;
      } else {
        unclear.push_back(name);
      }
    }
    if (!unclear.empty()) RETURN_IF_ERROR(Inspect(launch, unclear, states));
    return states;
  }

  absl::Status Inspect(const Launch& launch, const Words& names,
                       ContainerStates& states) const {
    Words arguments = {"container", "inspect",
                       "--format={{.Name}} {{.State.Status}} "
                       "{{.State.ExitCode}} {{.State.OOMKilled}}"};
    Append(names, arguments);
    ASSIGN_OR_RETURN(const std::string lines, Ask(launch, arguments));
    for (const std::string& line : Split(lines, "\n")) {
      const Words words = Split(absl::StripPrefix(line, "/"), " ");
      if (words.size() != 4 ||
          HasOption({words[1]}, {"created", "configured", "initialized"})) {
        continue;
      }
      ContainerState& state = states[words[0]];
      state.is_running =
          HasOption({words[1]}, {"running", "paused", "stopping"});
      if (!absl::SimpleAtoi(words[2], &state.exit_code)) state.exit_code = -1;
      state.ran_out_of_memory = words[3] == "true";
    }
    return absl::OkStatus();
  }

  // The engines differ on whether a missing one is an error.
  absl::Status Delete(const Launch& launch,
                      const std::set<std::string>& names) const {
    os::Command command = EngineCommand(launch, {"rm", "--force", "--volumes"});
    Append({names.begin(), names.end()}, command.arguments);
    ASSIGN_OR_RETURN(const ProgramResult result,
                     runner_.Run(command, kChangeLimit));
    if (result.ok()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const auto statuses, Statuses(launch));
    const bool is_left = std::ranges::any_of(
        names,
        [&](const std::string& name) { return statuses.contains(name); });
    return is_left ? absl::UnavailableError(result.Complaint())
                   : absl::OkStatus();
  }

  const ProgramRunner& runner_;
  std::mutex mutex_;
  std::map<std::string, Abilities> abilities_;
};

}  // namespace

std::unique_ptr<Runtime> MakeOciRuntime(const ProgramRunner& runner) {
  return std::make_unique<OciRuntime>(runner);
}

}  // namespace kriger::executor
