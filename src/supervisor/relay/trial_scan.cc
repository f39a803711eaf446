#include "supervisor/relay/trial_scan.h"

#include <filesystem>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "os/paths.h"
#include "supervisor/workspace.h"

namespace kriger::supervisor {
namespace {

class Scanner {
 public:
  explicit Scanner(const internal::Launch& launch)
      : launch_(launch), root_(Normal(launch.trial_dir())) {
    for (const internal::File& file : launch.files()) {
      left_out_.insert(Normal(file.path()));
    }
    for (const internal::Binding& link : launch.links()) {
      left_out_.insert(Normal(link.target()));
    }
    if (!launch.has_workspace()) return;
    workspace_ = Normal(launch.workspace().folder());
    kept_ = Normal(launch.workspace().kept_folder());
    for (const char* suffix : {"", ".part", ".copied"}) {
      left_out_.insert(workspace_ + suffix);
    }
  }

  TrialScan Scan() && {
    scan_.errors =
        Walk(root_, [this](const std::string& path, const struct stat& info) {
          return Add(absl::StrCat(root_, "/", path), info, path);
        });
    if (!kept_.empty() && kept_ != root_ && os::IsWithin(kept_, root_)) {
      ScanWorkspace();
    }
    return std::move(scan_);
  }

 private:
  static std::string Normal(const std::string& path) {
    return os::ResolvePath("/", path);
  }

  void ScanWorkspace() {
    const auto is_trials = TestForTrialsWork(launch_.workspace());
    if (!is_trials) return;
    const std::string kept = kept_.substr(root_.size() + 1);
    const WalkErrors errors =
        Walk(workspace_, [&](const std::string& path, const struct stat& info) {
          if (std::filesystem::path(path).filename() == "__pycache__") {
            return false;
          }
          return !is_trials(path, info) ||
                 Add(absl::StrCat(workspace_, "/", path), info,
                     absl::StrCat(kept, "/", path));
        });
    for (const auto& [path, error] : errors) {
      scan_.errors[absl::StrCat(kept, path.empty() ? "" : "/", path)] = error;
    }
  }

  bool Add(std::string source, const struct stat& info,
           const std::string& path) {
    if (left_out_.contains(source)) return false;
    std::optional<internal::FileEntry> entry = EntryOf(source, info, path);
    if (!entry) return false;
    if (entry->link_target().starts_with('/')) MakeRelative(*entry);
    scan_.files[path] = {.entry = *std::move(entry),
                         .source = std::move(source)};
    return true;
  }

  // The site's paths mean nothing to the server, or to the next attempt.
  void MakeRelative(internal::FileEntry& link) const {
    std::string target = Normal(link.link_target());
    if (!workspace_.empty() && os::IsWithin(target, workspace_)) {
      target = kept_ + target.substr(workspace_.size());
    }
    if (!os::IsWithin(target, root_)) return;
    link.set_link_target(std::filesystem::path(target).lexically_relative(
        os::ParentPath(absl::StrCat(root_, "/", link.path()))));
  }

  const internal::Launch& launch_;
  const std::string root_;
  std::string workspace_;
  std::string kept_;
  std::set<std::string> left_out_;
  TrialScan scan_;
};

}  // namespace

TrialScan ScanTrial(const internal::Launch& launch) {
  return Scanner(launch).Scan();
}

}  // namespace kriger::supervisor
