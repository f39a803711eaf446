// The Tuner's calls that list and read a trial's files.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/files.h"
#include "os/folder.h"
#include "os/paths.h"
#include "os/site.h"
#include "tuner/output_folders.h"
#include "tuner/tuner.h"

namespace kriger::tuner {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxListedFiles = 1000;
constexpr size_t kMaxListingBytes = size_t{2} << 20;
constexpr size_t kPieceBytes = size_t{1} << 20;

// A link counts only if it leads to a file in the folder.
std::optional<v1::Artifact> FindArtifact(const std::string& folder,
                                         const std::string& path) {
  std::error_code error;
  const std::string root = fs::canonical(folder, error);
  if (error) return std::nullopt;
  const std::string real = fs::canonical(root + "/" + path, error);
  struct stat info;
  if (error || !os::IsWithin(real, root) || stat(real.c_str(), &info) != 0 ||
      !S_ISREG(info.st_mode)) {
    return std::nullopt;
  }
  v1::Artifact artifact;
  artifact.set_path(path);
  artifact.set_size_bytes(info.st_size);
  artifact.set_executable((info.st_mode & S_IXUSR) != 0);
  return artifact;
}

// Visits a trial's files in the order of their paths' parts.
struct Walk {
  std::string folder;
  // Set if the folder is also the study's.
  std::optional<Neighbours> neighbours;
  // Only later paths are visited.
  fs::path after;
  // False ends the walk.
  std::function<bool(v1::Artifact)> visit;

  // `prefix` is empty, or a relative path that ends in a slash.
  bool From(const std::string& prefix) const {
    std::vector<std::string> names = os::ListFolder(folder + "/" + prefix);
    std::ranges::sort(names);
    return std::ranges::all_of(names, [&](const std::string& name) {
      const std::string path = prefix + name;
      if (neighbours && neighbours->Own(path)) return true;
      if (path.starts_with(os::kDraftPrefix)) return true;
      const bool is_past = fs::path(path) <= after;
      if (is_past && !after.string().starts_with(path + "/")) return true;
      std::error_code error;
      if (fs::is_directory(fs::symlink_status(folder + "/" + path, error))) {
        return From(path + "/");
      }
      auto artifact = FindArtifact(folder, path);
      return !artifact || visit(*std::move(artifact));
    });
  }
};

absl::Status CheckHasFolder(const LiveStudy& study, const v1::Trial& trial) {
  if (OwnsFolder(study.record(), trial)) return absl::OkStatus();
  if (!trial.directory().empty()) {
    return absl::FailedPreconditionError(ToUtf8(absl::StrCat(
        "trial ", trial.id(), " was imported without its files; they were in ",
        trial.directory())));
  }
  return absl::FailedPreconditionError(
      study.has_command()
          ? absl::StrCat("trial ", trial.id(), " has no files: it has not run")
          : "an ask/tell study has no files: its clients run its trials");
}

}  // namespace

absl::StatusOr<v1::ListArtifactsResponse> Tuner::ListArtifacts(
    const v1::ListArtifactsRequest& request) {
  ASSIGN_OR_RETURN(Locked locked, LockTrial(request.parent()));
  RETURN_IF_ERROR(CheckHasFolder(*locked.study, locked.record().trial()));
  Walk walk{.folder = locked.record().trial().directory()};
  const bool is_plain_run =
      walk.folder == locked.study->record().study().directory();
  const int64_t trial_count = std::ssize(locked.study->trials());
  locked.lock.unlock();
  if (is_plain_run) {
    ASSIGN_OR_RETURN(std::set<std::string> folders, registry_->StudyFolders());
    walk.neighbours.emplace(walk.folder, trial_count, std::move(folders));
  }
  std::string after;
  if (request.page_size() < 0 ||
      !absl::WebSafeBase64Unescape(request.page_token(), &after)) {
    return absl::InvalidArgumentError(
        "page_size is negative, or page_token is not one that this list has "
        "given");
  }

  v1::ListArtifactsResponse response;
  walk.visit = [](const v1::Artifact&) { return false; };
  const bool lists_model = request.model_only() && !walk.From("model/");
  if (lists_model) response.set_folder("model");
  const int page_size = request.page_size() == 0
                            ? kMaxListedFiles
                            : std::min(request.page_size(), kMaxListedFiles);
  size_t bytes = 0;
  walk.after = after;
  walk.visit = [&](v1::Artifact artifact) {
    if (response.artifacts_size() == page_size || bytes > kMaxListingBytes) {
      response.set_next_page_token(
          absl::WebSafeBase64Escape(response.artifacts().rbegin()->path()));
      return false;
    }
    bytes += artifact.ByteSizeLong();
    *response.add_artifacts() = std::move(artifact);
    return true;
  };
  walk.From(lists_model ? "model/" : "");
  return response;
}

absl::Status Tuner::ReadArtifact(
    const v1::ReadArtifactRequest& request,
    const Stream<v1::ReadArtifactResponse>& stream) {
  ASSIGN_OR_RETURN(Locked locked, LockTrial(request.parent()));
  RETURN_IF_ERROR(CheckHasFolder(*locked.study, locked.record().trial()));
  const std::string folder = locked.record().trial().directory();
  locked.lock.unlock();
  if (request.offset() < 0) {
    return absl::InvalidArgumentError("offset cannot be negative");
  }
  if (!FindArtifact(folder, request.path())) {
    return absl::NotFoundError(absl::StrCat("trial ", locked.trial_id,
                                            " has no file ",
                                            Abbreviate(request.path(), 300)));
  }
  // One descriptor, so that a checkpoint that is replaced is not read torn.
  const std::string path = folder + "/" + request.path();
  ASSIGN_OR_RETURN(const os::Descriptor file, os::Open(path, O_RDONLY));
  v1::ReadArtifactResponse piece;
  for (int64_t offset = request.offset();; offset += std::ssize(piece.data())) {
    RETURN_IF_ERROR(CheckNotInterrupted());
    piece.mutable_data()->resize(kPieceBytes);
    const ssize_t count =
        pread(file.get(), piece.mutable_data()->data(), kPieceBytes, offset);
    if (count < 0) return os::ErrnoError("read", path);
    if (count == 0) return absl::OkStatus();
    piece.mutable_data()->resize(count);
    if (!stream.write(piece)) return absl::CancelledError();
  }
}

}  // namespace kriger::tuner
