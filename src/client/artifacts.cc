#include "client/artifacts.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "os/entropy.h"
#include "os/files.h"

namespace kriger::client {
namespace {

namespace fs = std::filesystem;

fs::file_type TypeOf(const std::string& path) {
  std::error_code missing;
  return fs::symlink_status(path, missing).type();
}

class Downloader {
 public:
  Downloader(Connection& connection, const ArtifactList& list,
             const std::string& destination, const DownloadOptions& options)
      : connection_(connection),
        list_(list),
        destination_(destination),
        options_(options) {}

  absl::Status Run() {
    std::vector<const v1::Artifact*> wanted;
    for (const v1::Artifact& artifact : list_.artifacts) {
      RETURN_IF_ERROR(CheckPath(list_.PathOf(artifact)));
      ASSIGN_OR_RETURN(const bool is_wanted, IsWanted(artifact));
      if (is_wanted) wanted.push_back(&artifact);
    }
    for (const v1::Artifact* artifact : wanted) {
      RETURN_IF_ERROR(Save(*artifact));
    }
    return absl::OkStatus();
  }

 private:
  using Consumer = std::function<absl::Status(const std::string&)>;

  std::string TargetOf(const v1::Artifact& artifact) const {
    return (fs::path(destination_) / list_.PathOf(artifact)).string();
  }

  // Makes sure that `path` stays within the destination.
  absl::Status CheckPath(const std::string& path) const {
    fs::path folder = destination_;
    const std::vector<std::string> parts = absl::StrSplit(path, '/');
    for (const std::string& part : parts) {
      if (part.empty() || part == "." || part == ".." ||
          absl::StrContains(part, '\0')) {
        return absl::DataLossError(absl::StrCat(
            "the server lists '", path, "', which is no path within a folder"));
      }
      if (&part == &parts.back()) break;
      folder /= part;
      const fs::file_type type = TypeOf(folder);
      if (type != fs::file_type::directory &&
          type != fs::file_type::not_found) {
        return absl::FailedPreconditionError(absl::StrCat(
            folder.string(), " is a link or a file, where a folder belongs"));
      }
    }
    return absl::OkStatus();
  }

  // False when the destination has this file already.
  absl::StatusOr<bool> IsWanted(const v1::Artifact& artifact) {
    const std::string target = TargetOf(artifact);
    const fs::file_type type = TypeOf(target);
    if (type == fs::file_type::directory) {
      return absl::FailedPreconditionError(
          absl::StrCat(target, " is a folder, where a file belongs"));
    }
    if (type == fs::file_type::not_found || options_.overwrite) return true;
    const absl::Status differs = absl::AlreadyExistsError(
        absl::StrCat(target, " exists, with other contents"));
    std::error_code unreadable;
    if (type != fs::file_type::regular ||
        std::cmp_not_equal(fs::file_size(target, unreadable),
                           artifact.size_bytes())) {
      return differs;
    }
    int64_t offset = 0;
    RETURN_IF_ERROR(Read(artifact, [&](const std::string& data) {
      const auto ours = os::ReadFile(target, offset, data.size());
      offset += std::ssize(data);
      return ours.ok() && *ours != data ? differs : ours.status();
    }));
    return false;
  }

  absl::Status Save(const v1::Artifact& artifact) {
    const std::string target = TargetOf(artifact);
    const std::string folder = os::ParentPath(target);
    RETURN_IF_ERROR(os::MakeDirectories(folder));
    const std::string part =
        absl::StrCat(folder, "/.kriger-", os::RandomId(), ".part");
    ASSIGN_OR_RETURN(const os::Descriptor file,
                     os::Open(part, O_WRONLY | O_CREAT | O_EXCL,
                              artifact.executable() ? 0777 : 0666));
    absl::Status status = Read(artifact, [&](const std::string& data) {
      return os::WriteAll(file.get(), data, target);
    });
    if (status.ok() && (fsync(file.get()) != 0 ||
                        std::rename(part.c_str(), target.c_str()) != 0)) {
      status = os::ErrnoError("write", target);
    }
    if (!status.ok()) unlink(part.c_str());
    return status;
  }

  absl::Status Read(const v1::Artifact& artifact, const Consumer& consume) {
    v1::ReadArtifactRequest request;
    request.set_parent(list_.trial);
    request.set_path(artifact.path());
    absl::Status status;
    RETURN_IF_ERROR(connection_.Listen(
        kReadArtifact, request, [&](const v1::ReadArtifactResponse* piece) {
          if (piece != nullptr) {
            status = consume(piece->data());
            request.set_offset(request.offset() + std::ssize(piece->data()));
          }
          if (options_.should_stop()) status = absl::CancelledError();
          return status.ok();
        }));
    if (status.ok() && request.offset() < artifact.size_bytes()) {
      return absl::AbortedError(absl::StrCat(
          artifact.path(), " has changed while it was being fetched"));
    }
    return status;
  }

  Connection& connection_;
  const ArtifactList& list_;
  const std::string& destination_;
  const DownloadOptions& options_;
};

}  // namespace

std::string ArtifactList::PathOf(const v1::Artifact& artifact) const {
  if (folder.empty()) return artifact.path();
  return std::string(absl::StripPrefix(artifact.path(), folder + "/"));
}

absl::StatusOr<ArtifactList> ListArtifacts(Connection& connection,
                                           const std::string& trial,
                                           bool model_only) {
  ArtifactList list = {.trial = trial};
  v1::ListArtifactsRequest request;
  request.set_parent(trial);
  request.set_model_only(model_only);
  do {
    ASSIGN_OR_RETURN(const v1::ListArtifactsResponse page,
                     connection.Call(kListArtifacts, request));
    list.folder = page.folder();
    list.artifacts.insert(list.artifacts.end(), page.artifacts().begin(),
                          page.artifacts().end());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return list;
}

absl::Status Download(Connection& connection, const ArtifactList& list,
                      const std::string& destination,
                      const DownloadOptions& options) {
  if (destination.empty()) {
    return absl::InvalidArgumentError("the destination folder has no name");
  }
  return Downloader(connection, list, destination, options).Run();
}

}  // namespace kriger::client
