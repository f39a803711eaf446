#include "executor/kubernetes/manifest.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "executor/engine_tools.h"
#include "executor/kubernetes/bootstrap.h"
#include "executor/kubernetes/names.h"
#include "executor/kubernetes/pod_template.h"
#include "os/paths.h"
#include "os/site.h"

namespace kriger::executor::kubernetes {
namespace {

using internal::Launch;

constexpr char kSiteVolume[] = "kriger-site";
constexpr char kMemoryVolume[] = "kriger-shm";
constexpr absl::Duration kLastSyncTime = absl::Minutes(2);
constexpr size_t kMaxLabelBytes = 63;
constexpr int64_t kMebibyte = int64_t{1} << 20;
// The most that is requested where the resources are only upper bounds.
constexpr double kModestCpus = 1;
constexpr int64_t kModestMemory = 1024 * kMebibyte;

std::string LabelValue(std::string text) {
  text = text.substr(0, kMaxLabelBytes);
  for (char& c : text) {
    if (!absl::ascii_isalnum(c) && c != '_' && c != '.') c = '-';
  }
  text.erase(text.find_last_not_of("-_.") + 1);
  text.erase(0, text.find_first_not_of("-_."));
  return text;
}

std::string GpuResource(const Launch& launch) {
  const std::string& name = launch.placement().executor().gpu_resource();
  return name.empty() ? "nvidia.com/gpu" : name;
}

Json Quantities(double cpus, int64_t memory) {
  Json all = Json::object();
  if (cpus > 0) {
    all["cpu"] =
        absl::StrCat(std::max<int64_t>(std::llround(cpus * 1000), 1), "m");
  }
  if (memory > 0) {
    all["memory"] = memory % kMebibyte == 0
                        ? absl::StrCat(memory / kMebibyte, "Mi")
                        : absl::StrCat(memory);
  }
  return all;
}

Json Requirements(const Launch& launch, const v1::Resources& resources) {
  Json limits = Quantities(resources.cpus(), resources.memory_bytes());
  const Json requests =
      resources.machine_type().empty()
          ? limits
          : Quantities(std::min(resources.cpus(), kModestCpus),
                       std::min(resources.memory_bytes(), kModestMemory));
  if (resources.gpus() > 0) {
    limits[GpuResource(launch)] = absl::StrCat(std::ceil(resources.gpus()));
  }
  return {{"requests", requests}, {"limits", limits}};
}

Json Variables(const Launch& launch, const ReplicaGroup& group) {
  Json all = Json::array();
  if (launch.replicas_size() > 1) {
    all.push_back(
        {{"name", "KRIGER_POD_IP"},
         {"valueFrom", {{"fieldRef", {{"fieldPath", "status.podIP"}}}}}});
  }
  // NVIDIA's images ask for every GPU of the node.
  if (group.resources.has_gpus() && group.resources.gpus() == 0) {
    all.push_back({{"name", "NVIDIA_VISIBLE_DEVICES"}, {"value", "void"}});
  }
  return all;
}

Json SupervisorCommand(const Launch& launch, const ReplicaGroup& group) {
  Json words = Json::array({kSupervisorInPod, "--init"});
  if (launch.replicas_size() > 1) {
    words.push_back("--replica");
    words.push_back(absl::StrCat(
        group.first, group.count > 1 ? "+$(JOB_COMPLETION_INDEX)" : ""));
    words.push_back("--host");
    words.push_back("$(KRIGER_POD_IP)");
  }
  words.push_back(os::kSiteAttempts + launch.attempt_id());
  return words;
}

Json Mount(const std::string& volume, const std::string& path,
           const std::string& sub_path = "") {
  Json mount = {{"name", volume}, {"mountPath", ToUtf8(path)}};
  if (!sub_path.empty()) mount["subPath"] = ToUtf8(sub_path);
  return mount;
}

Json OwnPod(const Launch& launch, const ReplicaGroup& group) {
  const Json trial = {
      {"name", kTrialContainer},
      {"image", group.image},
      {"command", SupervisorCommand(launch, group)},
      {"env", Variables(launch, group)},
      {"resources", Requirements(launch, group.resources)},
      {"terminationMessagePolicy", "FallbackToLogsOnError"},
      {"volumeMounts", Json::array({Mount(kSiteVolume, os::kSiteRoot),
                                    Mount(kMemoryVolume, "/dev/shm")})}};
  // The usual /dev/shm has 64 MB, which PyTorch's data loaders outgrow.
  const Json volumes = Json::array(
      {{{"name", kSiteVolume}, {"emptyDir", Json::object()}},
       {{"name", kMemoryVolume}, {"emptyDir", {{"medium", "Memory"}}}}});
  return {{"spec",
           {{"restartPolicy", "Never"},
            {"automountServiceAccountToken", false},
            {"enableServiceLinks", false},
            {"terminationGracePeriodSeconds",
             absl::ToInt64Seconds(TerminationGrace(launch))},
            {"containers", Json::array({trial})},
            {"volumes", volumes}}}};
}

// Shows at the target what the last of `mounts` to hold it has at the source.
absl::StatusOr<Json> MountAgain(const Json& mounts,
                                const internal::Binding& binding) {
  Json again;
  for (const Json& mount : mounts) {
    const std::string path = TextAt(mount, {"mountPath"});
    if (!os::IsWithin(binding.source(), path)) continue;
    const std::string inside =
        os::ResolvePath("/" + TextAt(mount, {"subPath"}),
                        "./" + binding.source().substr(std::min(
                                   path.size(), binding.source().size())));
    again = Mount(TextAt(mount, {"name"}), binding.target(), inside.substr(1));
  }
  if (!again.is_null()) return again;
  return absl::InvalidArgumentError(
      absl::StrCat("executor.podTemplate mounts no volume that holds ",
                   ToUtf8(binding.source())));
}

// As Launch.is_in_image asks. Gives the folders that must be made beforehand:
// the kubelet would make their parents for root alone.
absl::StatusOr<std::vector<std::string>> AddBindings(const Launch& launch,
                                                     Json& trial) {
  const Json given = trial["volumeMounts"];
  std::vector<std::string> folders;
  for (const internal::Binding& binding : launch.mounts()) {
    Json mount;
    if (binding.source() == launch.trial_dir()) {
      ASSIGN_OR_RETURN(mount, MountAgain(given, binding));
      if (os::IsWithin(binding.source(), os::kSiteRoot)) {
        folders.push_back(ToUtf8(binding.source()));
      }
    } else {
      const std::string top =
          binding.target().substr(0, binding.target().find('/', 1));
      mount = Mount(kSiteVolume, top, "mounts" + top);
    }
    if (ItemWith(trial["volumeMounts"], "mountPath", mount["mountPath"])
            .is_null()) {
      trial["volumeMounts"].push_back(mount);
    }
  }
  return folders;
}

// It is like the trial's container in all that admission looks at. The same
// resources cost nothing, since the two never run together.
Json InitContainer(const Launch& launch, const Json& trial,
                   const std::vector<std::string>& folders) {
  Json init = {
      {"name", kInitContainer},
      {"volumeMounts", Json::array({Mount(kSiteVolume, os::kSiteRoot)})}};
  for (const char* key : {"image", "imagePullPolicy", "securityContext",
                          "terminationMessagePolicy"}) {
    if (trial.contains(key)) init[key] = trial[key];
  }
  for (const char* kind : {"requests", "limits"}) {
    for (const char* name : {"cpu", "memory", "ephemeral-storage"}) {
      const Json& quantity = At(trial, {"resources", kind, name});
      if (!quantity.is_null()) init["resources"][kind][name] = quantity;
    }
  }
  const std::string& image = launch.placement().executor().init_image();
  if (!image.empty()) init["image"] = image;
  for (const std::string& word : AwaitCommand(folders)) {
    // Kubernetes expands $(NAME).
    init["command"].push_back(absl::StrReplaceAll(word, {{"$", "$$"}}));
  }
  return init;
}

absl::StatusOr<Json> MakePod(const Launch& launch, const ReplicaGroup& group,
                             const Json& overlay) {
  Json pod = OwnPod(launch, group);
  MergeOver(pod, overlay);
  Json& spec = pod["spec"];
  Json& trial = spec["containers"][0];
  if (TextAt(trial, {"image"}).empty()) {
    return absl::InvalidArgumentError(
        "a trial on Kubernetes needs an image: set job.image");
  }
  ASSIGN_OR_RETURN(const auto folders, AddBindings(launch, trial));
  Json inits = {
      {"initContainers", Json::array({InitContainer(launch, trial, folders)})}};
  if (spec.contains("initContainers")) {
    MergeOver(inits, {{"initContainers", spec["initContainers"]}});
  }
  spec.update(inits);
  // Nodes with GPUs are often tainted with the resource's name.
  if (group.resources.gpus() > 0) {
    spec["tolerations"].push_back({{"key", GpuResource(launch)},
                                   {"operator", "Exists"},
                                   {"effect", "NoSchedule"}});
  }
  Json& metadata = pod["metadata"];
  MergeOver(metadata,
            {{"name", nullptr},
             {"namespace", nullptr},
             {"labels",
              {{kAttemptLabel, launch.attempt_id()},
               {kStudyLabel, LabelValue(launch.placement().study_name())},
               {kTrialLabel, absl::StrCat(launch.placement().trial_id())},
               {kFirstReplicaLabel, absl::StrCat(group.first)}}}});
  metadata["labels"].emplace("app.kubernetes.io/managed-by", "kriger");
  return pod;
}

Json MakeJob(const Launch& launch, const ReplicaGroup& group, const Json& pod) {
  std::string name = JobName(launch);
  if (group.first > 0) absl::StrAppend(&name, "-r", group.first);
  Json spec = {{"backoffLimit", 0}, {"template", pod}};
  if (group.count > 1) {
    spec["completionMode"] = "Indexed";
    spec["completions"] = spec["parallelism"] = group.count;
  }
  // A queue such as Kueue reads its label on the Job.
  const Json& labels = At(pod, {"metadata", "labels"});
  return {{"apiVersion", "batch/v1"},
          {"kind", "Job"},
          {"metadata", {{"name", name}, {"labels", labels}}},
          {"spec", spec}};
}

}  // namespace

std::vector<ReplicaGroup> GroupReplicas(const Launch& launch) {
  if (launch.replicas_size() < 2) {
    return {{.image = launch.image(), .resources = launch.resources()}};
  }
  std::vector<ReplicaGroup> groups;
  for (int i = 0; i < launch.replicas_size(); ++i) {
    const internal::Replica& replica = launch.replicas(i);
    const std::string& image =
        replica.image().empty() ? launch.image() : replica.image();
    if (i > 0 && groups.back().image == image &&
        groups.back().resources.SerializeAsString() ==
            replica.resources().SerializeAsString()) {
      ++groups.back().count;
    } else {
      groups.push_back(
          {.first = i, .image = image, .resources = replica.resources()});
    }
  }
  return groups;
}

absl::StatusOr<std::vector<Json>> MakeJobs(const Launch& launch) {
  ASSIGN_OR_RETURN(
      const Json overlay,
      ReadPodTemplate(launch.placement().executor().pod_template()));
  std::vector<Json> jobs;
  for (const ReplicaGroup& group : GroupReplicas(launch)) {
    ASSIGN_OR_RETURN(const Json pod, MakePod(launch, group, overlay));
    jobs.push_back(MakeJob(launch, group, pod));
  }
  return jobs;
}

absl::Duration TerminationGrace(const Launch& launch) {
  return absl::Ceil(ToDuration(launch.grace_period()), absl::Seconds(1)) +
         kLastSyncTime;
}

}  // namespace kriger::executor::kubernetes
