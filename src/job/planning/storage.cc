#include "job/planning/storage.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "job/digest.h"
#include "job/locations.h"
#include "job/rclone.h"
#include "os/files.h"

namespace kriger::job {
namespace {

absl::Status Explain(const std::string& location, const absl::Status& status) {
  if (!absl::IsFailedPrecondition(status)) return status;
  return absl::FailedPreconditionError(ToUtf8(
      absl::StrCat("cannot reach ", location,
                   " (`uris` in your settings can map it to a local folder): ",
                   status.message())));
}

// The user is waiting, so this gives up sooner than a transfer does.
absl::Status Ask(const Submitter& submitter, const std::string& location,
                 std::vector<std::string> words,
                 std::function<void(absl::string_view)> on_line = nullptr) {
  ASSIGN_OR_RETURN(Remote remote, FindRemote(location, submitter.environment));
  words.insert(words.begin(), "rclone");
  words.insert(words.end(),
               {"--contimeout=15s", "--timeout=60s", "--retries=1",
                "--low-level-retries=3", "--log-format=", "--", remote.path});
  return Explain(location,
                 RunTool(submitter, {.arguments = std::move(words),
                                     .variables = std::move(remote.variables),
                                     .on_line = std::move(on_line)})
                     .status());
}

bool SaysNotFound(const absl::Status& status) {
  return absl::StrContains(status.message(), "directory not found");
}

absl::Status NothingAt(const std::string& location) {
  return absl::InvalidArgumentError("there is nothing at " + ToUtf8(location));
}

}  // namespace

absl::StatusOr<internal::JobPlan::Input> InspectRemote(
    const Submitter& submitter, const std::string& location) {
  const std::string name = LastPart(location);
  int64_t files = 0;
  bool lists_itself = false;
  // A sum, since the lines come in any order.
  uint64_t listing = 0;
  const absl::Status status =
      Ask(submitter, location,
          {"lsf", "--recursive", "--files-only", "--format=pst",
           "--use-server-modtime"},
          [&](absl::string_view line) {
            ++files;
            lists_itself = absl::StartsWith(line, name + ";");
            uint64_t bits = 0;
            if (absl::SimpleHexAtoi(Digest().Add(line).Finish().substr(0, 16),
                                    &bits)) {
              listing += bits;
            }
          });
  // A web server need not describe its files. The download will tell.
  if (!IsWebFile(location) || absl::IsAborted(status)) {
    if (SaysNotFound(status)) return NothingAt(location);
    RETURN_IF_ERROR(status);
    if (files == 0) return NothingAt(location);
  }
  internal::JobPlan::Input input;
  input.set_location(location);
  if (IsWebFile(location) ||
      (files == 1 && lists_itself && !location.ends_with('/'))) {
    input.set_file_name(name == "." || name == ".." ? "download" : name);
  }
  input.set_key(Digest().Add(location).Add(absl::StrCat(listing)).Finish());
  return input;
}

absl::StatusOr<std::string> MakeLocal(const Submitter& submitter,
                                      const std::string& uri,
                                      const std::string& folder) {
  const std::string location = Locate(uri, submitter.settings.uris());
  if (IsLocal(location)) {
    if (os::Exists(location)) return location;
    return NothingAt(location == uri ? uri
                                     : location + ", which stands for " + uri);
  }
  ASSIGN_OR_RETURN(const auto found, InspectRemote(submitter, location));
  const bool is_file = !found.file_name().empty();
  const std::string path =
      folder + "/" + (is_file ? found.file_name() : LastPart(location));
  ASSIGN_OR_RETURN(
      const internal::Step step,
      DownloadStep(location, found.file_name(), is_file ? folder : path,
                   submitter.environment));
  RETURN_IF_ERROR(os::MakeDirectories(folder));
  RETURN_IF_ERROR(Explain(
      location,
      RunTool(submitter,
              {.arguments = {step.command().begin(), step.command().end()},
               .variables = os::ParseEnvironment(step.environment())})
          .status()));
  return path;
}

absl::StatusOr<std::set<std::string>> ListRemote(const Submitter& submitter,
                                                 const std::string& location) {
  std::set<std::string> names;
  const absl::Status status =
      Ask(submitter, location, {"lsf"}, [&](absl::string_view line) {
        names.emplace(absl::StripSuffix(line, "/"));
      });
  if (!SaysNotFound(status)) RETURN_IF_ERROR(status);
  return names;
}

absl::Status TouchRemote(const Submitter& submitter,
                         const std::string& location) {
  return Ask(submitter, location, {"touch"});
}

}  // namespace kriger::job
