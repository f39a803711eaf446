#include "job/planning/snapshot.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <system_error>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "job/locations.h"
#include "job/planning/archive.h"
#include "job/planning/file_tree.h"
#include "job/planning/git.h"
#include "job/planning/storage.h"
#include "os/files.h"
#include "os/folder.h"
#include "os/paths.h"

namespace kriger::job {
namespace {

using Snapshot = internal::JobPlan::Snapshot;

constexpr int64_t kMegabyte = 1000 * 1000;
constexpr int64_t kLargeSourceBytes = 200 * kMegabyte;

std::vector<std::string> Excluded(const v1::SourceSpec& source) {
  return {source.exclude().begin(), source.exclude().end()};
}

// Data that lies among the code would be copied for every trial.
absl::Status CheckSize(Submitter& submitter, const FileTree& tree,
                       const PlanFolder& folder) {
  int64_t total = 0;
  std::map<std::string, int64_t> by_top_name;
  for (const TreeEntry& entry : tree) {
    total += entry.size;
    by_top_name[entry.path.substr(0, entry.path.find('/'))] += entry.size;
  }
  if (total < kLargeSourceBytes) return absl::OkStatus();
  const auto largest = std::ranges::max_element(
      by_top_name, {}, [](const auto& entry) { return entry.second; });
  const std::string advice = ToUtf8(absl::StrCat(
      "the source has ", total / kMegabyte, " MB, ",
      largest->second / kMegabyte, " of them in ", largest->first,
      ", and each trial gets a copy: name data in job.inputs, and leave it out "
      "with job.source.exclude"));
  std::error_code error;
  const auto room = std::filesystem::space(folder.path(), error).available;
  if (!error && static_cast<uint64_t>(total) > room / 2) {
    return absl::InvalidArgumentError("the disk has too little room; " +
                                      advice);
  }
  submitter.warnings.push_back(advice);
  return absl::OkStatus();
}

// Gives the digest of the copy.
absl::StatusOr<std::string> CopyFolder(Submitter& submitter,
                                       const v1::SourceSpec& source,
                                       const std::string& from,
                                       const std::string& to,
                                       const PlanFolder& folder) {
  ASSIGN_OR_RETURN(const FileTree tree,
                   ListTree(submitter, from, Excluded(source)));
  RETURN_IF_ERROR(CheckSize(submitter, tree, folder));
  RETURN_IF_ERROR(CopyTree(submitter, tree, from, to));
  return DigestTree(tree, to);
}

absl::StatusOr<std::string> CopyLocal(Submitter& submitter,
                                      const v1::SourceSpec& source,
                                      const std::string& path,
                                      const PlanFolder& folder) {
  const std::string named = folder.snapshot() + "/" + LastPart(path);
  if (os::IsDirectory(path)) {
    return CopyFolder(submitter, source, path,
                      source.keep_folder_name() ? named : folder.snapshot(),
                      folder);
  }
  if (!IsArchiveName(path)) {
    RETURN_IF_ERROR(CopyFile(path, named));
    return DigestFile(named);
  }
  const std::string unpacked = folder.scratch() + "/unpacked";
  RETURN_IF_ERROR(Unpack(submitter, path, unpacked));
  RETURN_IF_ERROR(
      CopyFolder(submitter, source, unpacked, folder.snapshot(), folder)
          .status());
  return DigestFile(path);
}

std::string Contents(const std::string& folder) {
  std::vector<std::string> names = os::ListFolder(folder);
  std::ranges::sort(names);
  return names.empty()
             ? "it is empty"
             : "it has " + Abbreviate(absl::StrJoin(names, ", "), 300);
}

// UbiOps takes one file of any name, or train.py at the root or in a package.
absl::Status FindFunction(const std::string& root, bool is_one_file,
                          Snapshot& snapshot) {
  std::vector<std::string> names = os::ListFolder(root);
  std::erase(names, "__MACOSX");
  if (is_one_file) {
    snapshot.set_function_file(names.front());
    return absl::OkStatus();
  }
  std::vector<std::string> places = {"", "training_package"};
  if (names.size() == 1) places.push_back(names.front());
  for (const std::string& place : places) {
    if (os::Exists(absl::StrCat(root, "/", place, "/train.py"))) {
      snapshot.set_working_dir(place);
      snapshot.set_function_file("train.py");
      return absl::OkStatus();
    }
  }
  return absl::InvalidArgumentError(
      "there is no train.py or training_package/train.py in the code; " +
      Contents(root));
}

absl::Status FindWorkingDir(const v1::JobSpec& job, const std::string& root,
                            Snapshot& snapshot) {
  // An absolute one belongs to a job that runs in place, unlike this run of it.
  if (!IsLocal(job.working_dir())) snapshot.set_working_dir(job.working_dir());
  const std::string folder = os::ResolvePath(root, snapshot.working_dir());
  if (!os::IsWithin(folder, root) || !os::IsDirectory(folder)) {
    return absl::InvalidArgumentError(
        absl::StrCat("there is no working folder ", job.working_dir(),
                     " in it; ", Contents(root)));
  }
  if (job.has_entrypoint() &&
      !os::Exists(os::ResolvePath(folder, job.entrypoint().file()))) {
    return absl::InvalidArgumentError(
        absl::StrCat("there is no entry point ", job.entrypoint().file(),
                     " in the working folder; ", Contents(folder)));
  }
  return absl::OkStatus();
}

}  // namespace

std::optional<v1::SourceSpec> SourceOf(const v1::JobSpec& job) {
  v1::SourceSpec source = job.source();
  if (!job.function().empty()) source.set_uri(job.function());
  if (source.uri().empty() && source.git().empty()) return std::nullopt;
  return source;
}

absl::StatusOr<Snapshot> TakeSnapshot(Submitter& submitter,
                                      const v1::JobSpec& job,
                                      const v1::SourceSpec& source,
                                      const PlanFolder& folder) {
  Snapshot snapshot;
  bool is_one_file = false;
  const std::string fetched = folder.scratch() + "/source";
  if (!source.git().empty()) {
    ASSIGN_OR_RETURN(
        *snapshot.mutable_commit(),
        CheckOut(submitter, Locate(source.git(), submitter.settings.uris()),
                 source.ref(), fetched));
    ASSIGN_OR_RETURN(
        *snapshot.mutable_digest(),
        CopyFolder(submitter, source, fetched, folder.snapshot(), folder));
  } else {
    ASSIGN_OR_RETURN(const std::string path,
                     MakeLocal(submitter, source.uri(), fetched));
    is_one_file = !os::IsDirectory(path) && !IsArchiveName(path);
    ASSIGN_OR_RETURN(*snapshot.mutable_digest(),
                     CopyLocal(submitter, source, path, folder));
  }
  RETURN_IF_ERROR(job.function().empty()
                      ? FindWorkingDir(job, folder.snapshot(), snapshot)
                      : FindFunction(folder.snapshot(), is_one_file, snapshot));
  return snapshot;
}

bool HasSourceChanged(const Submitter& submitter, const v1::SourceSpec& source,
                      const std::string& digest) {
  const std::string path = Locate(source.uri(), submitter.settings.uris());
  if (!IsLocal(path)) return false;
  if (!os::IsDirectory(path))
    return DigestFile(path).value_or(digest) != digest;
  const auto tree = ListTree(submitter, path, Excluded(source));
  return tree.ok() && DigestTree(*tree, path).value_or(digest) != digest;
}

}  // namespace kriger::job
