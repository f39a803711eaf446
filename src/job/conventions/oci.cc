// Oracle's OCI Data Science jobs.

#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "job/conventions/conventions.h"
#include "job/locations.h"

namespace kriger::job {
namespace {

void RunEntrypoint(LaunchDraft& draft) {
  v1::JobSpec& job = *draft.config.mutable_job();
  job.add_command("python");
  job.add_command(PythonProgram("run_entrypoint.py", draft));
  if (!job.entrypoint().function().empty()) {
    job.add_command("--function=" + job.entrypoint().function());
  }
  for (const std::string& folder : job.entrypoint().python_path()) {
    job.add_command("--path=" + folder);
  }
  job.add_command(job.entrypoint().file());
}

}  // namespace

void FollowOci(LaunchDraft& draft) {
  const v1::JobSpec& job = draft.job();
  const v1::Entrypoint& entrypoint = job.entrypoint();
  const v1::SourceSpec& source =
      draft.trial.has_source() ? draft.trial.source() : job.source();
  const std::string& commit = draft.plan.snapshot().commit();
  const std::string& runtime = job.environment().runtime();
  const bool is_slug = !runtime.empty() && SchemeOf(runtime).empty();
  const std::map<std::string, std::string> variables = {
      {"JOB_OCID", "ocid1.datasciencejob.kriger.." + draft.config.name()},
      {"JOB_RUN_OCID",
       absl::StrCat("ocid1.datasciencejobrun.kriger..", draft.config.name(),
                    "-", draft.trial.id())},
      {"GIT_URL", source.git()},
      {"GIT_BRANCH", commit.starts_with(source.ref()) ? "" : source.ref()},
      {"GIT_COMMIT", commit},
      {source.git().empty() ? "CODE_ENTRYPOINT" : "GIT_ENTRYPOINT",
       entrypoint.file()},
      {"JOB_RUN_ENTRYPOINT", entrypoint.file()},
      {"ENTRY_FUNCTION", entrypoint.function()},
      {"WORKING_DIR", draft.plan.snapshot().working_dir()},
      {"PYTHON_PATH", absl::StrJoin(entrypoint.python_path(), ":")},
      {"OUTPUT_DIR", job.output_dir()},
      {"OUTPUT_URI", job.output_uri().empty() ? "" : draft.trial.directory()},
      {"CONDA_ENV_TYPE",
       runtime.empty() ? "" : (is_slug ? "service" : "published")},
      {"CONDA_ENV_SLUG", is_slug ? runtime : ""}};
  for (const auto& [name, value] : variables) {
    if (!value.empty()) draft.environment[name] = value;
  }
  if (job.has_entrypoint()) RunEntrypoint(draft);
}

}  // namespace kriger::job
