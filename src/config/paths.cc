#include "config/paths.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "os/environment.h"
#include "os/files.h"
#include "study/locations.h"
#include "study/validation_parts.h"

namespace kriger::config {
namespace {

using validation::ItemPath;
using validation::KeyPath;
using Resolver = absl::StatusOr<std::string> (*)(absl::string_view,
                                                 const Origin&);

// An empty `user` is the origin's, or else this process's.
std::optional<std::string> HomeOf(const std::string& user,
                                  const Origin& origin) {
  if (user.empty() && !origin.home.empty()) return origin.home;
  if (auto home = os::GetVariable("HOME"); home && user.empty()) return home;
  passwd entry = {};
  passwd* found = nullptr;
  std::vector<char> buffer(16384);
  if (user.empty()) {
    getpwuid_r(getuid(), &entry, buffer.data(), buffer.size(), &found);
  } else {
    getpwnam_r(user.c_str(), &entry, buffer.data(), buffer.size(), &found);
  }
  if (found == nullptr) return std::nullopt;
  return found->pw_dir;
}

void Resolve(Resolver resolver, std::string& path, const std::string& key,
             Locator& locator) {
  absl::StatusOr<std::string> resolved =
      resolver(path, *locator.Locate(key).origin);
  if (resolved.ok()) {
    path = *std::move(resolved);
  } else {
    locator.Report(
        {.path = key, .message = std::string(resolved.status().message())});
  }
}

bool StartsAtRootOrHome(absl::string_view path) {
  return absl::StartsWith(path, "/") || absl::StartsWith(path, "~") ||
         absl::StartsWith(path, "file://");
}

// For a path that is relative to something other than the file.
void ExpandHome(std::string& path, const std::string& key, Locator& locator) {
  if (StartsAtRootOrHome(path)) Resolve(ResolveLocal, path, key, locator);
}

bool IsFile(const std::string& path) {
  return os::Exists(path) && !os::IsDirectory(path);
}

// A folder that only shares its name with an environment or a package is
// neither.
bool IsPackage(const std::string& path) {
  return IsFile(path) || IsFile(path + "/setup.py") ||
         IsFile(path + "/pyproject.toml");
}
bool IsConda(const std::string& path) {
  return IsFile(path) || IsCondaEnvironment(path);
}
bool IsPython(const std::string& path) {
  return IsFile(path) || IsFile(path + "/bin/python");
}

// An environment's values may be names, paths beside the file, or paths within
// the source.
class EnvironmentResolver {
 public:
  // `job` is null for an environment of no job's.
  EnvironmentResolver(const v1::JobSpec* job, Locator& locator)
      : job_(job), locator_(locator) {}

  void Run(v1::EnvironmentSpec& environment, const std::string& key) {
    ResolveOne(*environment.mutable_requirements(), IsFile,
               /*may_be_name=*/false, KeyPath(key, "requirements"));
    ResolveOne(*environment.mutable_conda(), IsConda, /*may_be_name=*/true,
               KeyPath(key, "conda"));
    ResolveOne(*environment.mutable_python(), IsPython, /*may_be_name=*/true,
               KeyPath(key, "python"));
    for (int index = 0; index < environment.packages_size(); ++index) {
      ResolveOne(*environment.mutable_packages(index), IsPackage,
                 /*may_be_name=*/true,
                 ItemPath(KeyPath(key, "packages"), index));
    }
  }

 private:
  void ResolveOne(std::string& text, bool (*suits)(const std::string&),
                  bool may_be_name, const std::string& key) {
    if (text.empty()) return;
    const std::string& folder = locator_.Locate(key).origin->folder;
    const bool has_source = job_ != nullptr && HasSnapshot(*job_);
    if (has_source && MeansTheSource(folder, key)) {
      return ExpandHome(text, key, locator_);
    }
    if (StartsAtRootOrHome(text) || suits(os::ResolvePath(folder, text)) ||
        (!has_source && (!may_be_name || LooksLikePath(text)))) {
      Resolve(ResolveLocal, text, key, locator_);
    }
  }

  // Whether a relative path is one within the source, whatever is in `folder`.
  // Where both are one requirements file, the snapshot's copy cannot change.
  bool MeansTheSource(const std::string& folder, const std::string& key) const {
    return locator_.IsTranslated(key) ||
           (job_->source().uri() == folder && job_->working_dir().empty() &&
            !job_->source().keep_folder_name() &&
            key.ends_with(".requirements"));
  }

  const v1::JobSpec* job_;
  Locator& locator_;
};

template <typename Holder>
void ResolveSourceAndInputs(Holder& holder, const std::string& key,
                            Locator& locator) {
  if (holder.has_source()) {
    v1::SourceSpec& source = *holder.mutable_source();
    ResolveLocation(*source.mutable_uri(), KeyPath(key, "source.uri"), locator);
    ResolveLocation(*source.mutable_git(), KeyPath(key, "source.git"), locator);
  }
  for (auto& [name, location] : *holder.mutable_inputs()) {
    ResolveLocation(location, KeyPath(key, "inputs." + name), locator);
  }
}

void ResolveImage(std::string& image, const std::string& key,
                  Locator& locator) {
  if (IsImageFile(image)) Resolve(ResolveLocal, image, key, locator);
}

void ResolveMount(std::string& mount, const std::string& key,
                  Locator& locator) {
  std::string source = mount.substr(0, mount.find(':'));
  const size_t length = source.size();
  Resolve(ResolveLocal, source, key, locator);
  mount.replace(0, length, source);
}

}  // namespace

absl::StatusOr<std::string> ResolveLocal(absl::string_view path,
                                         const Origin& origin) {
  if (absl::StartsWith(path, "~")) {
    const size_t slash = std::min(path.find('/'), path.size());
    const auto home = HomeOf(std::string(path.substr(1, slash - 1)), origin);
    if (!home) {
      return absl::InvalidArgumentError(
          validation::Quoted(path) +
          " names no known home folder; write the path in full");
    }
    return os::ResolvePath(*home, absl::StrCat(".", path.substr(slash)));
  }
  if (IsUri(path)) return std::string(path);
  absl::ConsumePrefix(&path, "file://");
  if (path.empty() || path[0] == '/') return std::string(path);
  return os::ResolvePath(origin.folder, std::string(path));
}

absl::StatusOr<std::string> ResolveLocation(absl::string_view location,
                                            const Origin& origin) {
  if (IsRemote(location) &&
      !os::Exists(os::ResolvePath(origin.folder, std::string(location)))) {
    return std::string(location);
  }
  return ResolveLocal(location, origin);
}

bool LooksLikePath(absl::string_view text) {
  if (StartsAtRootOrHome(text) || absl::StartsWith(text, ".")) return true;
  if (absl::StrContains(text, "://") || absl::StartsWith(text, "-")) {
    return false;
  }
  return absl::StrContains(text, '/') ||
         std::ranges::any_of(
             std::initializer_list<const char*>{".yml", ".yaml", ".whl", ".zip",
                                                ".tar.gz"},
             [&](const char* end) { return absl::EndsWith(text, end); });
}

bool IsCondaEnvironment(const std::string& folder) {
  return os::IsDirectory(folder + "/conda-meta");
}

void ResolveLocation(std::string& location, const std::string& key,
                     Locator& locator) {
  Resolve(ResolveLocation, location, key, locator);
}

void ResolveEnvironment(v1::EnvironmentSpec& environment,
                        const std::string& key, Locator& locator) {
  EnvironmentResolver(nullptr, locator).Run(environment, key);
}

void ResolveExecutor(v1::ExecutorSpec& executor, const std::string& key,
                     Locator& locator) {
  ResolveImage(*executor.mutable_image(), KeyPath(key, "image"), locator);
  for (int index = 0; index < executor.mounts_size(); ++index) {
    ResolveMount(*executor.mutable_mounts(index),
                 ItemPath(KeyPath(key, "mounts"), index), locator);
  }
  for (int index = 0; index < executor.shared_paths_size(); ++index) {
    Resolve(ResolveLocal, *executor.mutable_shared_paths(index),
            ItemPath(KeyPath(key, "sharedPaths"), index), locator);
  }
}

void ResolveWarmStart(v1::HyperparameterSpec& space, const std::string& key,
                      Locator& locator) {
  for (int index = 0; index < space.warm_start_size(); ++index) {
    std::string& source = *space.mutable_warm_start(index);
    // A study's name has no slash.
    if (absl::StrContains(source, '/') ||
        absl::EndsWithIgnoreCase(source, ".csv") ||
        absl::EndsWithIgnoreCase(source, ".tsv")) {
      Resolve(ResolveLocal, source, ItemPath(KeyPath(key, "warmStart"), index),
              locator);
    }
  }
}

void ResolveJob(v1::JobSpec& job, const std::string& key, Locator& locator) {
  ResolveExecutor(*job.mutable_executor(), KeyPath(key, "executor"), locator);
  ResolveImage(*job.mutable_image(), KeyPath(key, "image"), locator);
  for (int index = 0; index < job.worker_pools_size(); ++index) {
    ResolveImage(*job.mutable_worker_pools(index)->mutable_image(),
                 KeyPath(ItemPath(KeyPath(key, "workerPools"), index), "image"),
                 locator);
  }
  ResolveSourceAndInputs(job, key, locator);
  ResolveLocation(*job.mutable_function(), KeyPath(key, "function"), locator);
  ResolveLocation(*job.mutable_output_uri(), KeyPath(key, "outputUri"),
                  locator);
  ExpandHome(*job.mutable_output_dir(), KeyPath(key, "outputDir"), locator);
  if (!HasSnapshot(job)) {
    Resolve(ResolveLocal, *job.mutable_working_dir(),
            KeyPath(key, "workingDir"), locator);
  } else {
    ExpandHome(*job.mutable_working_dir(), KeyPath(key, "workingDir"), locator);
  }
  EnvironmentResolver(&job, locator)
      .Run(*job.mutable_environment(), KeyPath(key, "environment"));
}

void ResolveRun(v1::RunSpec& run, Locator& locator) {
  ResolveSourceAndInputs(run, "", locator);
}

}  // namespace kriger::config
