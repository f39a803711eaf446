#include "executor/container/sif_images.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "executor/container/options.h"
#include "nlohmann/json.hpp"

namespace kriger::executor {
namespace {

using internal::Launch;

constexpr absl::Duration kReadLimit = absl::Seconds(30);
constexpr size_t kMaxNameBytes = 120;

// A name without a transport is a registry's, as with the other engines.
std::string SourceOf(const std::string& image) {
  const bool has_transport =
      absl::StrContains(image, "://") ||
      HasOption({image}, {"docker-archive:", "docker-daemon:", "oci-archive:"});
  return has_transport ? image : "docker://" + image;
}

// It is the same in every release, and changes with an archive's contents.
std::string FileNameOf(const std::string& source) {
  std::string identity = source;
  struct stat file = {};
  if (source.find("-archive:") != std::string::npos &&
      stat(source.substr(source.find(':') + 1).c_str(), &file) == 0) {
    absl::StrAppend(&identity, " ", file.st_size, " ", file.st_mtime);
  }
  uint64_t hash = 0;
  for (const unsigned char c : identity) hash = hash * 1099511628211U + c;
  std::string name = OciImageName(source).substr(0, kMaxNameBytes);
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c) && c != '.'; }, '-');
  return absl::StrCat(name, "-", absl::Hex(hash), ".sif");
}

// An earlier server's conversion may still be at work, in a folder of its own.
absl::Status Convert(const ProgramRunner& runner, os::Command command,
                     const std::string& source, const std::string& path) {
  const std::string work = absl::StrCat(path, ".part-", getpid());
  const std::string part = work + "/image.sif";
  RETURN_IF_ERROR(os::MakeDirectories(work));
  Append({"--silent", "--nocolor", "build", "--force", part, source},
         command.arguments);
  const absl::StatusOr<ProgramResult> result = runner.Run(command, kPullLimit);
  absl::Status status = result.status();
  if (result.ok() && !result->ok()) {
    status = absl::FailedPreconditionError(result->Complaint());
  } else if (result.ok() && std::rename(part.c_str(), path.c_str()) != 0) {
    status = os::ErrnoError("write", path);
  }
  os::RemoveTree(work).IgnoreError();
  return status;
}

}  // namespace

bool IsImagePath(const std::string& image) { return image.starts_with('/'); }

os::Command EngineCommand(const Launch& launch, Words arguments) {
  const internal::Placement& placement = launch.placement();
  arguments.insert(arguments.begin(), placement.executor().engine());
  return {std::move(arguments), os::ParseEnvironment(placement.environment())};
}

std::string SifImages::PathOf(const std::string& image) const {
  if (IsImagePath(image)) return image;
  return absl::StrCat(cache_, "/images/", FileNameOf(SourceOf(image)));
}

absl::StatusOr<std::optional<Pull>> SifImages::PullFor(
    const Launch& launch, const std::string& image) const {
  const std::string path = PathOf(image);
  if (os::Exists(path)) return std::optional<Pull>();
  if (IsImagePath(image)) {
    return absl::InvalidArgumentError("there is no image at " + ToUtf8(image));
  }
  const auto run = [&runner = runner_, command = EngineCommand(launch, {}),
                    image, path] {
    return os::Exists(path) ? absl::OkStatus()
                            : Convert(runner, command, SourceOf(image), path);
  };
  return std::optional(Pull{.key = path, .image = image, .run = run});
}

std::string SifImages::WorkingDirOf(const Launch& launch,
                                    const std::string& image) const {
  if (!launch.working_dir().empty()) return "/";
  const auto read = [&](Words arguments) {
    arguments.push_back(PathOf(image));
    return runner_.Run(EngineCommand(launch, std::move(arguments)), kReadLimit)
        .value_or(ProgramResult())
        .output;
  };
  // Rows start with an id; one of the JSON parts is the OCI image's config.
  const Words rows = absl::StrSplit(read({"sif", "list"}), '\n');
  for (const std::string& row : rows) {
    if (!absl::StrContains(row, "JSON")) continue;
    const std::string id = row.substr(0, row.find_first_of(" |"));
    const auto config =
        nlohmann::json::parse(read({"sif", "dump", id}), nullptr, false);
    const auto found = config.find("WorkingDir");
    if (found != config.end() && found->is_string() &&
        found->get<std::string>().starts_with('/')) {
      return found->get<std::string>();
    }
  }
  return "/";
}

}  // namespace kriger::executor
