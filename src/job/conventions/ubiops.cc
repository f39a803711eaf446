// UbiOps' training runs.

#include <string>

#include "job/conventions/conventions.h"
#include "job/digest.h"
#include "job/locations.h"

namespace kriger::job {
namespace {

// UbiOps hands over one file, so a folder arrives as a zip.
std::string AsOneFile(const std::string& name, LaunchDraft& draft) {
  const internal::JobPlan::Input& input = draft.plan.inputs().at(name);
  const std::string& path = draft.inputs.at(name);
  if (!input.file_name().empty()) return path;
  const std::string zipper = PythonProgram("zip_folder.py", draft);
  internal::Preparation& preparation =
      AddPreparation("zipping the input " + name, "inputs",
                     Digest().Add(input.key()).Add("zip").Finish(), draft);
  std::string zip =
      preparation.folder() + "/" + LastPart(input.location()) + ".zip";
  internal::Step& step = *preparation.add_steps();
  for (const std::string& word : {std::string("python"), zipper, path, zip}) {
    step.add_command(word);
  }
  return zip;
}

void RunFunction(LaunchDraft& draft) {
  v1::JobSpec& job = *draft.config.mutable_job();
  job.add_command("python");
  job.add_command(PythonProgram("run_function.py", draft));
  std::string data = "training_data";
  if (draft.inputs.size() == 1) data = draft.inputs.begin()->first;
  // A run's own data counts for more than the experiment's.
  if (draft.trial.inputs().size() == 1 && !draft.inputs.contains(data)) {
    data = draft.trial.inputs().begin()->first;
  }
  if (draft.inputs.contains(data)) {
    job.add_command("--training-data=" + AsOneFile(data, draft));
  }
  job.add_command(draft.plan.snapshot().function_file());
}

}  // namespace

void FollowUbiOps(LaunchDraft& draft) {
  draft.environment.try_emplace("SYS_DEFAULT_BUCKET", "default");
  if (!draft.job().function().empty()) RunFunction(draft);
}

}  // namespace kriger::job
