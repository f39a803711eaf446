#include "executor/slurm/request.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/proto_time.h"
#include "executor/container/options.h"
#include "executor/engine_tools.h"
#include "os/files.h"

namespace kriger::executor {
namespace {

using internal::Launch;

constexpr int64_t kMegabyte = int64_t{1} << 20;
// For what job.timeout does not count: preparations and the upload.
constexpr absl::Duration kTimeMargin = absl::Minutes(15);

int64_t DivideUp(int64_t amount, int64_t unit) {
  return (amount + unit - 1) / unit;
}

int64_t RoundUp(double amount) {
  return static_cast<int64_t>(std::ceil(amount));
}

// Takes the value of --gres out of `options`, since a second would replace it.
std::string TakeGres(Words& options) {
  std::string gres;
  for (auto word = options.begin(); word != options.end();) {
    if (*word == "--gres" && word + 1 != options.end()) {
      gres = word[1];
      word = options.erase(word, word + 2);
    } else if (word->starts_with("--gres=")) {
      gres = word->substr(word->find('=') + 1);
      word = options.erase(word);
    } else {
      ++word;
    }
  }
  return gres;
}

// With the user's options, which replace those of ours that are like them.
Words ResourceOptions(const Launch& launch, const Component& component) {
  const v1::ExecutorSpec& spec = launch.placement().executor();
  Words given(spec.sbatch_options().begin(), spec.sbatch_options().end());
  std::string gres = TakeGres(given);
  const bool is_alone = SupervisorCount(launch) == 1;
  Words words = {absl::StrCat("--ntasks=", component.replicas.size())};
  if (is_alone) words.emplace_back("--nodes=1");
  if (component.cpus > 0 && !HasOption(given, {"--cpus-per-gpu"})) {
    words.push_back(absl::StrCat("--cpus-per-task=", component.cpus));
  }
  if (component.megabytes > 0 && std::ranges::count(given, "--mem") == 0 &&
      !HasOption(given, {"--mem=", "--mem-per-"})) {
    // --mem is for each node, and replicas may share one.
    const int64_t cpus = std::max<int64_t>(component.cpus, 1);
    words.push_back(is_alone ? absl::StrCat("--mem=", component.megabytes, "M")
                             : absl::StrCat("--mem-per-cpu=",
                                            DivideUp(component.megabytes, cpus),
                                            "M"));
  }
  if (component.gpus > 0 && !HasOption(given, {"--gpus", "-G"}) &&
      !absl::StrContains(gres, "gpu") && !absl::StrContains(gres, "shard") &&
      !absl::StrContains(gres, "mps")) {
    const std::string count = absl::StrCat(
        spec.gpu_type(), spec.gpu_type().empty() ? "" : ":", component.gpus);
    if (is_alone) {
      absl::StrAppend(&gres, gres.empty() ? "" : ",", "gpu:", count);
    } else {
      words.push_back("--gpus-per-task=" + count);
    }
  }
  if (!gres.empty()) words.push_back("--gres=" + gres);
  Append(given, words);
  return words;
}

Words QueueOptions(const Launch& launch) {
  const v1::ExecutorSpec& spec = launch.placement().executor();
  Words words;
  for (const auto& [option, value] :
       {std::pair("--partition=", spec.partition()),
        std::pair("--account=", spec.account()),
        std::pair("--qos=", spec.qos())}) {
    if (!value.empty()) words.push_back(option + value);
  }
  if (spec.has_time_limit() || launch.has_timeout()) {
    const absl::Duration limit = spec.has_time_limit()
                                     ? ToDuration(spec.time_limit())
                                     : ToDuration(launch.timeout()) +
                                           ToDuration(launch.grace_period()) +
                                           kTimeMargin;
    words.push_back(
        absl::StrCat("--time=", RoundUp(absl::ToDoubleMinutes(limit))));
  }
  words.push_back(
      absl::StrCat("--comment=", kAttemptLabel, "=", launch.attempt_id()));
  return words;
}

// Slurm fills in %j and its like, unless the path has a backslash.
std::string AsPattern(const std::string& path) {
  return absl::StrContains(path, '\\')
             ? absl::StrReplaceAll(path, {{"\\", "\\\\"}})
             : absl::StrReplaceAll(path, {{"%", "%%"}});
}

bool IsForSlurm(const std::string& name) {
  // These would undo what Kriger relies on.
  if (HasOption({name}, {"SBATCH_ARRAY", "SBATCH_CLUSTERS", "SBATCH_EXPORT",
                         "SBATCH_GET_USER_ENV", "SBATCH_ERROR", "SBATCH_INPUT",
                         "SBATCH_REQUEUE"}) ||
      name == "SBATCH_WAIT") {
    return false;
  }
  const Words names = {"HOME",    "KRB5CCNAME", "LANG",  "LD_LIBRARY_PATH",
                       "LOGNAME", "PATH",       "SHELL", "TZ",
                       "USER"};
  return std::ranges::count(names, name) > 0 ||
         HasOption({name}, {"SBATCH_", "SLURM_CONF"});
}

}  // namespace

bool HasNominalResources(const Launch& launch) {
  for (int replica = 0; replica < SupervisorCount(launch); ++replica) {
    if (!ResourcesOf(launch, replica).machine_type().empty()) return true;
  }
  return false;
}

std::vector<Component> ComponentsOf(const Launch& launch, Nominal nominal) {
  std::vector<Component> components;
  for (int replica = 0; replica < SupervisorCount(launch); ++replica) {
    const v1::Resources& own = ResourcesOf(launch, replica);
    const int64_t gpus = RoundUp(own.gpus());
    auto component = std::ranges::find(components, gpus, &Component::gpus);
    if (component == components.end()) {
      component = components.insert(component, {.gpus = gpus});
    }
    component->replicas.push_back(replica);
    if (nominal == Nominal::kLeftOut && !own.machine_type().empty()) continue;
    component->cpus = std::max(component->cpus, RoundUp(own.cpus()));
    component->megabytes =
        std::max(component->megabytes, DivideUp(own.memory_bytes(), kMegabyte));
  }
  return components;
}

Words SbatchOptions(const Launch& launch, Nominal nominal,
                    const std::string& output) {
  Words words;
  for (const Component& component : ComponentsOf(launch, nominal)) {
    if (!words.empty()) words.emplace_back(":");
    Append(QueueOptions(launch), words);
    Append(ResourceOptions(launch, component), words);
    Append({"--job-name=" + JobName(launch), "--parsable", "--no-requeue",
            "--chdir=" + os::ParentPath(output),
            "--output=" + AsPattern(output), "--open-mode=append"},
           words);
  }
  return words;
}

os::Command SlurmCommand(const Launch& launch, Words arguments) {
  os::Command command{std::move(arguments),
                      os::ParseEnvironment(launch.placement().environment())};
  std::erase_if(command.environment, [](const auto& variable) {
    return !IsForSlurm(variable.first);
  });
  return command;
}

}  // namespace kriger::executor
