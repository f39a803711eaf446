// Checks where a job's trials run.

#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"
#include "study/executors.h"
#include "study/locations.h"
#include "study/validation_parts.h"

namespace kriger::validation {
namespace {

using Executor = v1::ExecutorSpec;

// Slurm counts its limits in minutes.
constexpr int kLeastTimeLimitSeconds = 60;

// Refuses a `text` that is set and does not match `pattern`.
void CheckForm(const std::string& text, const char* pattern, const char* advice,
               const Place& place) {
  if (text.empty() || RE2::FullMatch(text, pattern)) return;
  place.Error(place.key(), " cannot be ", Quoted(text), "; ", advice);
}

void CheckNames(const Executor& executor, const Place& place) {
  constexpr const char* kWord = R"([^-\s\pC][^\s\pC\pZ]*)";
  constexpr const char* kOneWord = "give a name without spaces";
  CheckForm(executor.partition(), kWord,
            "give a name, or several with only commas between them",
            place.Key("partition"));
  CheckForm(executor.account(), kWord, kOneWord, place.Key("account"));
  CheckForm(executor.qos(), kWord, kOneWord, place.Key("qos"));
  CheckForm(executor.pool(), kWord, kOneWord, place.Key("pool"));
  CheckForm(executor.gpu_type(), R"(\w[\w.+-]*)",
            "give just the type, such as a100, and the count as "
            "job.resources.gpus",
            place.Key("gpuType"));
  CheckForm(executor.context(), R"(\PC+)",
            "give a name that `kubectl config get-contexts` lists",
            place.Key("context"));
  CheckForm(executor.namespace_(), "[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?",
            "use up to 63 small letters, digits and inner dashes",
            place.Key("namespace"));
  CheckForm(executor.gpu_resource(), R"([a-z0-9][a-z0-9.-]*/\w[\w.-]*)",
            "give a name such as nvidia.com/gpu or amd.com/gpu",
            place.Key("gpuResource"));
}

void CheckTimes(const Executor& executor, const Place& place) {
  CheckDuration(executor.time_limit(), place.Key("timeLimit"));
  if (executor.has_time_limit() &&
      executor.time_limit().seconds() < kLeastTimeLimitSeconds) {
    place.Key("timeLimit")
        .Error("timeLimit is less than a minute; give one such as 90m or 2d");
  }
  CheckDuration(executor.poll_interval(), place.Key("pollInterval"));
  if (executor.has_poll_interval() &&
      executor.poll_interval().ByteSizeLong() == 0) {
    place.Key("pollInterval")
        .Error(
            "a pollInterval of 0 would flood the cluster; give one such as "
            "30s");
  }
}

// Leaves `mount` as SOURCE[:TARGET][:ro], and returns where it appears.
std::string CheckMount(std::string& mount, const Place& place) {
  std::vector<std::string> parts = absl::StrSplit(mount, ':');
  const bool is_read_only = parts.size() > 1 && parts.back() == "ro";
  if (is_read_only || (parts.size() > 1 && parts.back() == "rw")) {
    parts.pop_back();
  }
  // The config's own folder may have put colons in SOURCE.
  while (parts.size() > 2 && !parts[1].starts_with('/')) {
    parts[0] += ":" + parts[1];
    parts.erase(parts.begin() + 1);
  }
  std::string target = NormalPath(parts.back());
  if (parts.size() > 2 || parts.front().empty() ||
      (parts.size() == 2 && !target.starts_with('/'))) {
    place.Error("the mount ", Quoted(mount),
                " is not SOURCE[:TARGET][:ro] with an absolute TARGET; write "
                "one such as /data or ./data:/data:ro");
  } else if (target == "/") {
    place.Error("the mount ", Quoted(mount),
                " would hide the whole image; give it another TARGET");
  }
  if (!place.ok()) return "";
  for (std::string& part : parts) CheckAbsolute(part, place);
  mount = absl::StrJoin(parts, ":") + (is_read_only ? ":ro" : "");
  return target;
}

void CheckFolders(Executor& executor, const Place& place) {
  std::set<std::string> targets;
  for (int index = 0; index < executor.mounts_size(); ++index) {
    const Place item = place.Key("mounts").Item(index);
    const std::string target =
        CheckMount(*executor.mutable_mounts(index), item);
    if (targets.insert(target).second) continue;
    item.Error("two mounts appear at ", Quoted(target), "; keep one");
  }
  for (int index = 0; index < executor.shared_paths_size(); ++index) {
    std::string& path = *executor.mutable_shared_paths(index);
    const Place item = place.Key("sharedPaths").Item(index);
    if (path.empty() || IsUri(path)) {
      item.Error("sharedPaths has ", Quoted(path),
                 ", which is no folder; give one such as /data");
    }
    CheckAbsolute(path, item);
  }
}

void CheckImage(std::string& image, bool may_be_file, const Place& place) {
  if (!IsImageFile(image)) {
    CheckForm(image, R"([^-\s\pC][^\s\pC\pZ]*)",
              "give a name such as python:3.12", place);
  } else if (may_be_file) {
    CheckAbsolute(image, place);
  } else {
    place.Error(place.key(), " ", Quoted(image),
                " is a file, which Kubernetes cannot run; name an image in a "
                "registry");
  }
}

}  // namespace

void CheckExecutorType(std::string& type, const Place& place) {
  const std::string folded = Fold(type);
  if (std::ranges::count(ContainerEngines(), folded) > 0) {
    place.Error(Quoted(type), " is an engine, not a type of executor; write ",
                "{type: container, engine: ", folded, "}");
    return;
  }
  const std::vector<std::string> types = {"local", "container", "slurm",
                                          "kubernetes", "worker"};
  if (std::ranges::count(types, folded) > 0) {
    type = folded;
  } else if (!type.empty()) {
    place.Error("unknown executor ", Quoted(type), "; ",
                Suggest(folded == "k8s" ? "kubernetes" : type, types));
  }
}

const std::vector<std::string>& ContainerEngines() {
  static const auto& engines = *new std::vector<std::string>{
      "podman", "docker", "apptainer", "singularity"};
  return engines;
}

void CheckExecutorKeys(Executor& executor, const Place& place) {
  CheckChoice(*executor.mutable_engine(), ContainerEngines(),
              place.Key("engine"));
  CheckImage(*executor.mutable_image(), /*may_be_file=*/true,
             place.Key("image"));
  CheckImage(*executor.mutable_init_image(), /*may_be_file=*/false,
             place.Key("initImage"));
  CheckNames(executor, place);
  CheckTimes(executor, place);
  CheckFolders(executor, place);
  CheckEngineOptions(executor.engine_options(), place.Key("engineOptions"));
  CheckSbatchOptions(executor.sbatch_options(), place.Key("sbatchOptions"));
  CheckPodTemplate(*executor.mutable_pod_template(), place.Key("podTemplate"));
}

void CheckExecutor(v1::JobSpec& job, const Place& place) {
  Executor& executor = *job.mutable_executor();
  const Place block = place.Key("executor");
  CheckExecutorType(*executor.mutable_type(), block.Key("type"));
  CheckExecutorKeys(executor, block);
  if (executor.type().empty() && executor.ByteSizeLong() > 0) {
    block.Warn(
        "the executor has no type, so trials run on this machine and its other "
        "keys have no effect; add one such as `type: slurm`, or choose with "
        "--executor");
    executor.set_type("local");
  }
  // Elsewhere an image is only a name to look up in the settings.
  if (!RunsInImage(job)) return;
  const bool may_be_file = executor.type() != "kubernetes";
  if (job.image().empty()) {
    CheckImage(*executor.mutable_image(), may_be_file, block.Key("image"));
  }
  CheckImage(*job.mutable_image(), may_be_file, place.Key("image"));
  for (int index = 0; index < job.worker_pools_size(); ++index) {
    CheckImage(*job.mutable_worker_pools(index)->mutable_image(), may_be_file,
               place.Key("workerPools").Item(index).Key("image"));
  }
}

}  // namespace kriger::validation
