#include "job/python_environment.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "job/digest.h"
#include "os/files.h"
#include "study/executors.h"

namespace kriger::job {
namespace {

using internal::JobPlan;

// Runs whichever the trial's machine has, with the words that follow.
constexpr const char* kAnyConda[] = {
    "sh", "-c",
    "for program in micromamba mamba conda; do "
    "if command -v $program >/dev/null; then exec $program \"$@\"; fi; done; "
    "echo 'micromamba, mamba and conda are all missing here' >&2; exit 1",
    "conda"};

void PutFirstOnPath(const std::string& folder, os::Environment& environment) {
  std::string& path =
      environment.try_emplace("PATH", "/bin:/usr/bin").first->second;
  path = absl::StrCat(folder, ":", path);
}

void AddStep(std::initializer_list<std::string> words,
             const std::string& working_dir,
             internal::Preparation& preparation) {
  internal::Step& step = *preparation.add_steps();
  for (const std::string& word : words) step.add_command(word);
  step.set_working_dir(working_dir);
}

std::string BuildConda(const JobPlan::Base& base, LaunchDraft& draft) {
  internal::Preparation& preparation =
      AddPreparation("creating the conda environment", "environments",
                     base.conda_key(), draft);
  // conda refuses a folder that exists.
  std::string prefix = preparation.folder() + "/conda";
  AddStep({base.conda_program(), "env", "create", "--quiet", "--prefix", prefix,
           "--file", draft.plan_folder.conda() + "/environment.yml"},
          draft.plan_folder.conda(), preparation);
  if (base.conda_program().empty()) {
    auto& words = *preparation.mutable_steps(0)->mutable_command();
    const std::vector<std::string> rest(words.begin() + 1, words.end());
    words.Assign(std::begin(kAnyConda), std::end(kAnyConda));
    words.Add(rest.begin(), rest.end());
  }
  // Older releases have no --yes.
  for (const char* entry : {"CONDA_ALWAYS_YES=true", "MAMBA_ALWAYS_YES=true"}) {
    preparation.mutable_steps(0)->add_environment(entry);
  }
  return prefix;
}

void Activate(const std::string& prefix, bool is_conda, LaunchDraft& draft) {
  PutFirstOnPath(prefix + "/bin", draft.environment);
  draft.environment.erase("PYTHONHOME");
  draft.environment.erase("VIRTUAL_ENV");
  draft.environment[is_conda ? "CONDA_PREFIX" : "VIRTUAL_ENV"] = prefix;
  if (!is_conda) return;
  draft.environment["CONDA_DEFAULT_ENV"] = prefix;
  // Packages such as CUDA's set their variables in these scripts.
  const std::string scripts = prefix + "/etc/conda/activate.d";
  if (os::IsDirectory(scripts) || draft.plan.base().prefix().empty() ||
      !HasSubmittersPrograms(draft.job())) {
    draft.config.mutable_job()->set_setup(absl::StrCat(
        "for script in ", ShellQuote(scripts),
        "/*.sh; do [ ! -f \"$script\" ] || . \"$script\" || true; done\n",
        draft.job().setup()));
  }
}

// Gives a folder in which `names` run `program`.
std::string Alias(std::initializer_list<std::string> names,
                  const std::string& program, LaunchDraft& draft) {
  internal::Preparation& preparation =
      AddPreparation(absl::StrCat("making `python` run ", program), "programs",
                     Digest().Add(program).Finish(), draft);
  for (const std::string& name : names) {
    internal::File& file = *preparation.add_files();
    file.set_path(name);
    file.set_content(
        absl::StrCat("#!/bin/sh\nexec ", ShellQuote(program), " \"$@\"\n"));
    file.set_executable(true);
  }
  return preparation.folder();
}

void BuildLayer(const std::string& base_prefix, LaunchDraft& draft) {
  const JobPlan::Layer& layer = draft.plan.layer();
  const std::string builder = PythonProgram("build_environment.py", draft);
  internal::Preparation& preparation = AddPreparation(
      "installing " + layer.title(), "environments", layer.key(), draft);
  AddStep(
      {layer.python().empty() ? base_prefix + "/bin/python" : layer.python(),
       "-E", builder, preparation.folder()},
      draft.plan_folder.pip(), preparation);
  Activate(preparation.folder(), /*is_conda=*/false, draft);
}

bool MayRunPython(const LaunchDraft& draft) {
  const v1::JobSpec& job = draft.job();
  return draft.plan.has_snapshot() || job.has_entrypoint() ||
         absl::StrContains(job.shell_command(), "python") ||
         std::ranges::count(job.command(), "python") > 0;
}

bool MayLackPython(const LaunchDraft& draft) {
  return !HasSubmittersPrograms(draft.job()) ||
         (!os::FindProgram("python", draft.environment, "/") &&
          os::FindProgram("python3", draft.environment, "/"));
}

}  // namespace

void AddPythonEnvironment(LaunchDraft& draft) {
  const JobPlan::Base& base = draft.plan.base();
  const std::string prefix =
      base.conda_key().empty() ? base.prefix() : BuildConda(base, draft);
  if (!prefix.empty()) Activate(prefix, base.is_conda(), draft);
  if (draft.plan.has_layer()) {
    BuildLayer(prefix, draft);
  } else if (!base.python().empty()) {
    PutFirstOnPath(Alias({"python", "python3"}, base.python(), draft),
                   draft.environment);
  } else if (prefix.empty() && MayRunPython(draft) && MayLackPython(draft)) {
    // Last, so that an environment that job.setup activates still wins.
    const std::string folder = Alias({"python"}, "python3", draft);
    absl::StrAppend(
        &draft.environment.try_emplace("PATH", "/bin:/usr/bin").first->second,
        ":", folder);
  }
}

}  // namespace kriger::job
