#include "job/planning/executor_plan.h"

#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "job/locations.h"
#include "job/site.h"
#include "nlohmann/json.hpp"
#include "os/files.h"
#include "os/paths.h"
#include "study/executors.h"
#include "study/validation.h"

namespace kriger::job {
namespace {

using Image = internal::JobPlan::Image;

bool IsInstalled(const Submitter& submitter, const std::string& program) {
  return os::FindProgram(program, submitter.environment, "/").has_value();
}

// A list of the job's replaces that of the settings.
void AddSettings(const internal::Settings& settings, v1::ExecutorSpec& spec) {
  const auto found = settings.executors().find(spec.type());
  if (found == settings.executors().end()) return;
  v1::ExecutorSpec merged = found->second;
  std::vector<const google::protobuf::FieldDescriptor*> given;
  v1::ExecutorSpec::GetReflection()->ListFields(spec, &given);
  for (const auto* field : given) {
    v1::ExecutorSpec::GetReflection()->ClearField(&merged, field);
  }
  merged.MergeFrom(spec);
  spec = std::move(merged);
}

absl::Status ChooseEngine(const Submitter& submitter, v1::JobSpec& job) {
  v1::ExecutorSpec& spec = *job.mutable_executor();
  if (spec.type() != "container" || !spec.engine().empty()) {
    return absl::OkStatus();
  }
  // Only Apptainer runs an image that is a file or a folder.
  const bool is_path = IsLocal(ImageOf(job));
  for (const std::string engine :
       {"podman", "docker", "apptainer", "singularity"}) {
    if (is_path && (engine == "podman" || engine == "docker")) continue;
    if (!IsInstalled(submitter, engine)) continue;
    spec.set_engine(engine);
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "the executor container needs ",
      is_path ? "apptainer" : "podman, docker or apptainer", " on the PATH"));
}

// Or `kubectl config use-context` would move a study in mid-course. A server in
// a pod has no context, and the executor reports any other failure.
void PinKubeContext(const Submitter& submitter, v1::ExecutorSpec& spec) {
  if (spec.type() != "kubernetes") return;
  if (!spec.context().empty() && !spec.namespace_().empty()) return;
  const absl::StatusOr<std::string> output = RunTool(
      submitter,
      {.arguments = {"kubectl", "config", "view", "--minify",
                     "--context=" + spec.context(),
                     ("--output=jsonpath={.contexts[0].context.namespace} "
                      "{.contexts[0].name}")},
       .working_dir = os::IsDirectory(submitter.working_dir)
                          ? submitter.working_dir
                          : "/"});
  if (!output.ok()) return;
  const std::pair<std::string, std::string> words =
      absl::StrSplit(ToUtf8(*output), absl::MaxSplits(' ', 1));
  const auto& [space, context] = words;
  spec.set_context(context);
  if (spec.namespace_().empty()) {
    spec.set_namespace_(space.empty() ? "default" : space);
  }
}

absl::Status CheckImage(v1::JobSpec& job) {
  const std::string& type = job.executor().type();
  if (RunsInImage(job) && ImageOf(job).empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the executor ", type,
        " needs an image: set job.image or job.executor.image, or give one "
        "under `executors` in your settings"));
  }
  if (!RunsEntryPoint(job)) return absl::OkStatus();
  job.set_code_in_image(!HasSnapshot(job));
  if (RunsInImage(job)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "the job runs the entry point of the image ", job.image(),
      ", and the executor ", type, " runs no container: ",
      type == "slurm" ? "set job.executor.engine" : "use --executor container",
      ", or say what to run with job.command or with a command after --"));
}

absl::Status SettleWorkingDir(const Submitter& submitter, v1::JobSpec& job) {
  if (HasSnapshot(job)) return absl::OkStatus();
  if (job.working_dir().empty()) job.set_working_dir(submitter.working_dir);
  if (RunsInImage(job) && job.code_in_image()) return absl::OkStatus();
  const std::string folder = job.working_dir();
  if (!IsLocal(folder)) {
    return absl::InvalidArgumentError(
        "a study with a job needs job.workingDir or submitter.working_dir, as "
        "an absolute path");
  }
  const bool is_sent = RunsApart(job) && !IsSharedPath(job, folder);
  if (!os::IsDirectory(folder)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "job.workingDir: there is no folder ", ToUtf8(folder),
        is_sent ? " on the server's machine; name the code as job.source, or "
                  "set job.codeInImage"
                : ""));
  }
  if (!is_sent) return absl::OkStatus();
  const auto home = submitter.environment.find("HOME");
  if (folder == "/" ||
      (home != submitter.environment.end() &&
       os::IsWithin(os::RealPath(home->second), os::RealPath(folder)))) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the job has no source, so all of ", ToUtf8(folder),
        " would be sent to each trial: name the code as job.source"));
  }
  job.mutable_source()->set_uri(folder);
  job.clear_working_dir();
  return absl::OkStatus();
}

// Such a URI becomes a path in the trial's arguments, and is no input.
void WarnOfUnsentFolders(Submitter& submitter, const v1::JobSpec& job) {
  if (!RunsApart(job)) return;
  v1::JobSpec passed;
  *passed.mutable_command() = job.command();
  *passed.mutable_args() = job.args();
  *passed.mutable_env() = job.env();
  *passed.mutable_fixed_params() = job.fixed_params();
  const std::string text = passed.DebugString() + job.shell_command();
  for (const auto& [prefix, folder] : submitter.settings.uris()) {
    UriMap one;
    one[prefix] = folder;
    if (IsLocal(folder) && !IsSharedPath(job, folder) &&
        RewriteUris(text, one) != text) {
      submitter.warnings.push_back(ToUtf8(absl::StrCat(
          prefix, " stands for ", folder,
          ", which is not sent to trials: name it in job.inputs, or in "
          "job.executor.sharedPaths if they have it")));
    }
  }
}

absl::StatusOr<Image> ReadImage(const Submitter& submitter,
                                std::vector<std::string> command) {
  ASSIGN_OR_RETURN(const std::string output,
                   RunTool(submitter, {std::move(command)}));
  nlohmann::json config = nlohmann::json::parse(output, nullptr, false);
  if (config.is_object() && config.contains("config")) {
    config = nlohmann::json(config["config"]);
  }
  Image image;
  for (const auto& [key, words] :
       {std::pair("Entrypoint", image.mutable_entrypoint()),
        std::pair("Cmd", image.mutable_arguments())}) {
    if (!config.is_object() || !config[key].is_array()) continue;
    for (const auto& word : config[key]) {
      if (word.is_string()) words->Add(word.get<std::string>());
    }
  }
  return image;
}

absl::StatusOr<Image> Inspect(const Submitter& submitter,
                              const std::string& engine,
                              const std::string& name) {
  return ReadImage(submitter, {engine, "image", "inspect", "--format",
                               "{{json .Config}}", "--", name});
}

// A pod's command replaces the entry point, and the cluster cannot say what
// that was.
absl::StatusOr<Image> AskAnyone(const Submitter& submitter,
                                const std::string& name) {
  for (const std::string engine : {"podman", "docker"}) {
    if (!IsInstalled(submitter, engine)) continue;
    if (auto image = Inspect(submitter, engine, name); image.ok()) return image;
  }
  if (IsInstalled(submitter, "skopeo")) {
    return ReadImage(submitter,
                     {"skopeo", "inspect", "--config", "docker://" + name});
  }
  return absl::InvalidArgumentError(
      "its entry point is unknown here: install skopeo, pull the image with "
      "podman or docker, or set job.command");
}

absl::StatusOr<Image> FindImage(const Submitter& submitter,
                                const v1::ExecutorSpec& spec,
                                const std::string& name) {
  if (spec.type() == "kubernetes") return AskAnyone(submitter, name);
  const std::string& engine = spec.engine();
  if (engine == "apptainer" || engine == "singularity") {
    Image image;
    image.add_entrypoint("/.singularity.d/runscript");
    return image;
  }
  if (auto image = Inspect(submitter, engine, name); image.ok()) return image;
  RETURN_IF_ERROR(
      RunTool(submitter, {{engine, "pull", "--quiet", "--", name}}).status());
  return Inspect(submitter, engine, name);
}

}  // namespace

absl::Status SettleExecutor(Submitter& submitter, v1::JobSpec& job) {
  if (!RunsLocally(job)) {
    AddSettings(submitter.settings, *job.mutable_executor());
  }
  RETURN_IF_ERROR(ChooseEngine(submitter, job));
  RETURN_IF_ERROR(CheckImage(job));
  if (job.has_executor()) PinKubeContext(submitter, *job.mutable_executor());
  WarnOfUnsentFolders(submitter, job);
  return SettleWorkingDir(submitter, job);
}

absl::Status PlanImages(const Submitter& submitter, const v1::JobSpec& job,
                        internal::JobPlan& plan) {
  if (!RunsEntryPoint(job)) return absl::OkStatus();
  std::set<std::string> names = {ImageOf(job)};
  for (const v1::WorkerPool& pool : job.worker_pools()) {
    if (!pool.image().empty() && pool.command().empty() &&
        pool.shell_command().empty()) {
      names.insert(pool.image());
    }
  }
  for (const std::string& name : names) {
    absl::StatusOr<Image> image = FindImage(submitter, job.executor(), name);
    if (image.ok() && image->ByteSizeLong() == 0 && job.args().empty()) {
      image = absl::InvalidArgumentError(
          "it has no entry point or command: set job.command");
    }
    RETURN_IF_ERROR(About("the image " + name, image.status()));
    (*plan.mutable_images())[name] = *std::move(image);
  }
  return absl::OkStatus();
}

}  // namespace kriger::job
