#include "job/planning/plan.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "job/conventions/conventions.h"
#include "job/digest.h"
#include "job/fingerprint.h"
#include "job/locations.h"
#include "job/planning/environment_plan.h"
#include "job/planning/executor_plan.h"
#include "job/planning/file_tree.h"
#include "job/planning/snapshot.h"
#include "job/planning/storage.h"
#include "job/site.h"
#include "os/files.h"
#include "os/folder.h"
#include "study/executors.h"

namespace kriger::job {
namespace {

using internal::JobPlan;

constexpr size_t kMaxCodeFileBytes = size_t{1} << 20;

// Of the names, sizes and times of a file, or of a folder's files.
std::string ListingKey(const std::string& path) {
  namespace fs = std::filesystem;
  std::set<std::string> lines;
  std::error_code error;
  std::error_code ignored;
  const auto add = [&](const fs::directory_entry& entry) {
    lines.insert(absl::StrCat(
        entry.path().string(), " ", entry.file_size(ignored), " ",
        entry.last_write_time(ignored).time_since_epoch().count()));
  };
  if (!os::IsDirectory(path)) add(fs::directory_entry(path, ignored));
  for (fs::recursive_directory_iterator entry(path, error), end;
       !error && entry != end; entry.increment(error)) {
    add(*entry);
  }
  Digest digest;
  for (const std::string& line : lines) digest.Add(line);
  return digest.Add(path).Finish();
}

absl::StatusOr<JobPlan::Input> PlanInput(const Submitter& submitter,
                                         const v1::JobSpec& job,
                                         const std::string& uri) {
  const std::string location = Locate(uri, submitter.settings.uris());
  if (!IsLocal(location)) return InspectRemote(submitter, location);
  JobPlan::Input input;
  ASSIGN_OR_RETURN(*input.mutable_location(), MakeLocal(submitter, uri, ""));
  const bool is_folder = os::IsDirectory(location);
  if (!is_folder) input.set_file_name(LastPart(location));
  // A function gets a folder as a zip, and other machines keep their copies.
  if ((is_folder && !job.function().empty()) ||
      (RunsApart(job) && !IsSharedPath(job, location))) {
    input.set_key(ListingKey(location));
  }
  return input;
}

absl::Status PlanInputs(const Submitter& submitter, const v1::JobSpec& job,
                        const UriMap& inputs, JobPlan& plan) {
  for (const auto& [name, uri] : inputs) {
    auto input = PlanInput(submitter, job, uri);
    RETURN_IF_ERROR(About("the input " + name, input.status()));
    (*plan.mutable_inputs())[name] = *std::move(input);
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> CodeNamesMlFolders(const Submitter& submitter,
                                        const v1::JobSpec& job,
                                        const JobPlan& plan,
                                        const PlanFolder& folder) {
  std::vector<std::string> paths;
  if (plan.has_snapshot()) {
    ASSIGN_OR_RETURN(
        const FileTree tree,
        ListTree(submitter, folder.snapshot(), {"*.md", "*.rst", "*.ipynb"}));
    for (const TreeEntry& entry : tree) {
      if (entry.kind != TreeEntry::Kind::kFile) continue;
      paths.push_back(folder.snapshot() + "/" + entry.path);
    }
  } else {
    paths = CodePaths(job);
  }
  return std::ranges::any_of(paths, [](const std::string& path) {
    return NamesMlFolders(
        os::ReadFile(path, 0, kMaxCodeFileBytes).value_or(""));
  });
}

absl::Status PlanCode(Submitter& submitter, const v1::JobSpec& job,
                      const std::optional<v1::SourceSpec>& source,
                      const PlanFolder& folder, JobPlan& plan) {
  if (source) {
    RETURN_IF_ERROR(os::MakeDirectories(folder.path(), 0700));
    auto snapshot = TakeSnapshot(submitter, job, *source, folder);
    RETURN_IF_ERROR(About(
        "the source " + (source->git().empty() ? source->uri() : source->git()),
        snapshot.status()));
    *plan.mutable_snapshot() = *std::move(snapshot);
  }
  if (const absl::Status status = PlanEnvironment(submitter, job, folder, plan);
      !status.ok()) {
    // The user knows their source, and not where its copy is.
    return About(
        "the environment",
        {status.code(), absl::StrReplaceAll(status.message(),
                                            {{folder.snapshot() + "/", ""}})});
  }
  if (job.convention() == "pai") {
    ASSIGN_OR_RETURN(const bool names_them,
                     CodeNamesMlFolders(submitter, job, plan, folder));
    plan.set_names_ml_folders(names_them);
  }
  return os::RemoveTree(folder.scratch());
}

// All trials name the same folder, so each needs a view of its own.
void PlanOutputDir(Submitter& submitter, const std::string& folder,
                   JobPlan& plan) {
  const bool is_empty = os::ListFolder(folder).empty();
  plan.set_mounts_output_dir(
      is_empty &&
      RunTool(submitter, {{"bwrap", "--dev-bind", "/", "/", "true"}}).ok());
  if (plan.mounts_output_dir()) return;
  submitter.warnings.push_back(ToUtf8(
      absl::StrCat("all trials write to the outputDir ", folder, ", since ",
                   is_empty ? "bubblewrap is missing or cannot work"
                            : "it has files already",
                   "; those that run at once will get each other's files")));
}

}  // namespace

absl::StatusOr<JobPlan> PlanJob(Submitter& submitter, const v1::JobSpec& job,
                                const PlanFolder& folder) {
  const std::optional<v1::SourceSpec> source = SourceOf(job);
  if (!source && !job.input_paths().empty()) {
    return absl::InvalidArgumentError(
        "job.inputPaths needs job.source: without one, all trials share the "
        "working folder");
  }
  JobPlan plan;
  RETURN_IF_ERROR(PlanInputs(submitter, job, job.inputs(), plan));
  RETURN_IF_ERROR(PlanCode(submitter, job, source, folder, plan));
  RETURN_IF_ERROR(PlanImages(submitter, job, plan));
  if (IsLocal(job.output_dir()) && HasSubmittersPrograms(job)) {
    PlanOutputDir(submitter, job.output_dir(), plan);
  } else {
    plan.set_mounts_output_dir(IsLocal(job.output_dir()));
  }
  for (const auto& [prefix, target] : submitter.settings.uris()) {
    if (IsLocal(target)) (*plan.mutable_local_uris())[prefix] = target;
  }
  return plan;
}

absl::StatusOr<JobPlan> PlanRun(Submitter& submitter, const v1::JobSpec& job,
                                const v1::RunSpec& run,
                                const PlanFolder& folder) {
  JobPlan plan;
  RETURN_IF_ERROR(PlanInputs(submitter, job, run.inputs(), plan));
  if (run.has_source()) {
    RETURN_IF_ERROR(PlanCode(submitter, job, run.source(), folder, plan));
  }
  return plan;
}

}  // namespace kriger::job
