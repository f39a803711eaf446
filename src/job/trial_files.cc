#include "job/trial_files.h"

#include <map>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "job/locations.h"
#include "job/rclone.h"
#include "job/site.h"
#include "os/files.h"
#include "study/arguments.h"

namespace kriger::job {
namespace {

absl::StatusOr<std::string> Fetch(const std::string& name,
                                  const internal::JobPlan::Input& input,
                                  LaunchDraft& draft) {
  internal::Preparation& preparation = AddPreparation(
      "fetching the input " + name, "inputs", input.key(), draft);
  internal::Step& step = *preparation.add_steps();
  ASSIGN_OR_RETURN(step, DownloadStep(input.location(), input.file_name(),
                                      preparation.folder(), draft.submitted));
  EquipTransfer(step, draft);
  return os::ResolvePath(preparation.folder(), input.file_name());
}

}  // namespace

void AddWorkspace(const std::string& folder, LaunchDraft& draft) {
  if (!draft.plan.has_snapshot()) {
    draft.launch.set_working_dir(draft.job().working_dir());
    return;
  }
  internal::Workspace& workspace = *draft.launch.mutable_workspace();
  workspace.set_snapshot(draft.plan_folder.snapshot());
  workspace.set_folder(folder);
  workspace.set_kept_folder(draft.trial.directory() + "/work");
  draft.launch.set_working_dir(
      os::ResolvePath(workspace.folder(), draft.plan.snapshot().working_dir()));
}

absl::Status AddInputs(LaunchDraft& draft) {
  const std::map<std::string, internal::JobPlan::Input> inputs(
      draft.plan.inputs().begin(), draft.plan.inputs().end());
  for (const auto& [name, input] : inputs) {
    std::string path;
    if (IsLocal(input.location())) {
      path = ShipInput(input, draft);
    } else {
      ASSIGN_OR_RETURN(path, Fetch(name, input, draft));
    }
    draft.inputs[name] = path;
    draft.environment["KRIGER_INPUT_" + VariableName(name)] = path;
    draft.extras.placeholders["inputs." + name] = path;
    const auto place = draft.job().input_paths().find(name);
    if (place == draft.job().input_paths().end()) continue;
    std::string link =
        os::ResolvePath(draft.launch.working_dir(), place->second);
    if (place->second.ends_with('/')) {
      link = os::ResolvePath(link, input.file_name());
    }
    AddBinding(path, link, *draft.launch.mutable_links());
  }
  return absl::OkStatus();
}

absl::Status AddOutputs(const std::string& upload_uri, LaunchDraft& draft) {
  // Many trainers refuse an output folder that is not empty, so these are made
  // only for a job that names them.
  const std::string job = draft.job().SerializeAsString();
  const bool are_promised =
      draft.job().convention() == "vertex" || draft.job().convention() == "pai";
  for (const auto& [name, folder] :
       {std::pair("trial.modelDir", draft.model_dir()),
        std::pair("trial.checkpointDir", draft.checkpoint_dir()),
        std::pair("trial.logDir", draft.log_dir())}) {
    draft.extras.placeholders[name] = folder;
    if (are_promised || absl::StrContains(job, name)) {
      draft.launch.add_folders(folder);
    }
  }
  draft.launch.set_model_dir(draft.model_dir());
  if (draft.plan.mounts_output_dir()) {
    AddBinding(draft.trial.directory(), draft.job().output_dir(),
               *draft.launch.mutable_mounts());
  } else if (draft.launch.working_dir().empty()) {
    draft.launch.set_output_dir(draft.job().output_dir());
  } else if (!draft.job().output_dir().empty()) {
    draft.launch.set_output_dir(
        os::ResolvePath(draft.launch.working_dir(), draft.job().output_dir()));
  }
  if (upload_uri.empty()) return absl::OkStatus();
  draft.launch.set_upload_uri(upload_uri);
  ASSIGN_OR_RETURN(
      *draft.launch.mutable_upload(),
      UploadStep(draft.trial.directory(), upload_uri, draft.submitted));
  EquipTransfer(*draft.launch.mutable_upload(), draft);
  return absl::OkStatus();
}

}  // namespace kriger::job
