#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/session.h"
#include "executor/worker/terms.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/home.h"
#include "worker/worker.h"

namespace kriger::cli {
namespace {

constexpr size_t kMaxNameBytes = 100;

// It names the worker's folder too.
absl::StatusOr<std::string> NameOf(const Arguments& arguments) {
  if (!arguments.Has("--name")) return os::HostName();
  std::string name = arguments.Text("--name");
  const auto is_allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '-';
  };
  if (name.empty() || name.size() > kMaxNameBytes || name.starts_with('.') ||
      !std::ranges::all_of(name, is_allowed)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "--name takes up to ", kMaxNameBytes,
        " letters, digits, dots, hyphens and underscores, with no dot first"));
  }
  return name;
}

absl::StatusOr<std::string> FolderOf(const Arguments& arguments,
                                     const std::string& name) {
  if (!arguments.Has("--dir")) {
    ASSIGN_OR_RETURN(const os::Home home, os::Home::Find());
    return absl::StrCat(home.path(), "/workers/", name);
  }
  if (arguments.Text("--dir").empty()) {
    return absl::InvalidArgumentError("--dir needs a folder");
  }
  ASSIGN_OR_RETURN(const std::string here, os::CurrentDirectory());
  return os::ResolvePath(here, arguments.Text("--dir"));
}

}  // namespace

Outcome Worker(const Arguments& arguments) {
  worker::Options options{.pool = arguments.Text("--pool")};
  ASSIGN_OR_RETURN(options.name, NameOf(arguments));
  ASSIGN_OR_RETURN(options.folder, FolderOf(arguments, options.name));
  ASSIGN_OR_RETURN(options.slots,
                   arguments.Integer("--slots", 1, executor::kMostSlots));
  ASSIGN_OR_RETURN(options.lease,
                   arguments.Duration("--lease", absl::Minutes(1)));
  if (options.lease < executor::kShortestLease ||
      options.lease > executor::kLongestLease) {
    return absl::InvalidArgumentError(absl::StrCat(
        "--lease must be from ", absl::FormatDuration(executor::kShortestLease),
        " to ", absl::FormatDuration(executor::kLongestLease)));
  }
  ASSIGN_OR_RETURN(const auto connection, Connect());
  const absl::Status status = worker::Work(options, *connection);
  if (!absl::IsCancelled(status)) return DoneIf(status);
  Note(status.message());
  return ExitCode::kInterrupted;
}

}  // namespace kriger::cli
