#include "job/planning/environment_plan.h"

#include <fnmatch.h>

#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "job/digest.h"
#include "job/locations.h"
#include "job/planning/base_environment.h"
#include "job/planning/pip_list.h"
#include "job/planning/storage.h"
#include "os/files.h"
#include "os/paths.h"
#include "re2/re2.h"
#include "study/executors.h"

namespace kriger::job {
namespace {

using v1::EnvironmentSpec;

bool NamesBase(const EnvironmentSpec& spec) {
  return !spec.conda().empty() || !spec.python().empty();
}

// An exact key wins, and then the longest pattern.
const EnvironmentSpec* LookUp(const internal::Settings& settings,
                              const std::string& name) {
  const auto rank = [&](const std::string& key) {
    return std::tuple(key == name, key.size(), key);
  };
  const std::string* best = nullptr;
  for (const auto& [key, spec] : settings.environments()) {
    if ((key == name || fnmatch(key.c_str(), name.c_str(), 0) == 0) &&
        (best == nullptr || rank(key) > rank(*best))) {
      best = &key;
    }
  }
  return best == nullptr ? nullptr : &settings.environments().at(*best);
}

// What the user's settings put in the place of the platform's environment.
EnvironmentSpec MapPlatform(Submitter& submitter, const v1::JobSpec& job) {
  const EnvironmentSpec& own = job.environment();
  if (NamesBase(own) || RunsInImage(job)) return {};
  std::vector<std::string> names = {job.image(), own.runtime()};
  if (!own.python_version().empty()) {
    names.push_back("python" + own.python_version());
  }
  std::erase(names, "");
  for (const std::string& name : names) {
    if (const auto* spec = LookUp(submitter.settings, name)) return *spec;
  }
  if (!names.empty()) {
    submitter.warnings.push_back(absl::StrCat(
        "no environment is mapped for '", absl::StrJoin(names, "' or '"),
        "', so trials use ", RunsApart(job) ? "the worker's" : "yours",
        "; `environments` in your settings can map one",
        job.image().empty() || RunsApart(job) ? ""
        : RunsLocally(job) ? ", and --executor container runs the image"
                           : ", and job.executor.engine runs the image"));
  }
  return {};
}

class Planner {
 public:
  Planner(Submitter& submitter, const v1::JobSpec& job,
          const PlanFolder& folder, internal::JobPlan& plan)
      : submitter_(submitter),
        job_(job),
        folder_(folder),
        plan_(plan),
        list_(submitter, folder.pip()) {
    if (plan.has_snapshot()) {
      roots_ = {
          os::ResolvePath(folder.snapshot(), plan.snapshot().working_dir()),
          folder.snapshot()};
    } else {
      roots_ = {job.working_dir()};
    }
  }

  absl::Status SetBase(const EnvironmentSpec& spec) {
    if (!spec.conda().empty()) {
      const bool is_name = !absl::StrContains(spec.conda(), '/') &&
                           !spec.conda().ends_with(".yml") &&
                           !spec.conda().ends_with(".yaml");
      const std::string conda = is_name ? spec.conda() : Find(spec.conda());
      ASSIGN_OR_RETURN(*plan_.mutable_base(),
                       is_distant_ ? DistantCondaBase(conda, folder_)
                                   : CondaBase(submitter_, conda, folder_));
    } else if (!spec.python().empty() && is_distant_) {
      *plan_.mutable_base() = DistantPythonBase(spec.python());
    } else if (!spec.python().empty()) {
      ASSIGN_OR_RETURN(*plan_.mutable_base(),
                       PythonBase(submitter_, spec.python()));
    }
    return absl::OkStatus();
  }

  absl::Status AddPackages(const EnvironmentSpec& spec) {
    if (!spec.requirements().empty()) {
      RETURN_IF_ERROR(AddRequirements(Find(spec.requirements())));
    }
    static constexpr LazyRE2 kTakesValue = {
        "-[fi]|--((extra-)?index-url|find-links|trusted-host|(no|only)-"
        "binary)"};
    for (int i = 0; i < spec.packages_size(); ++i) {
      std::string word = spec.packages(i);
      if (!word.starts_with('-')) {
        RETURN_IF_ERROR(AddPackage(word));
        continue;
      }
      if (RE2::FullMatch(word, *kTakesValue) && i + 1 < spec.packages_size()) {
        absl::StrAppend(&word, " ", ShellQuote(spec.packages(++i)));
      }
      RETURN_IF_ERROR(list_.AddFileLine(word, roots_.front()));
    }
    return absl::OkStatus();
  }

  // PAI and UbiOps install this file without being asked.
  absl::Status AddUsualRequirements() {
    const std::string path = Find("requirements.txt");
    const bool is_usual =
        (job_.convention() == "pai" || job_.convention() == "ubiops") &&
        job_.environment().requirements().empty() && plan_.has_snapshot();
    return is_usual && os::Exists(path) ? AddRequirements(path)
                                        : absl::OkStatus();
  }

  absl::Status SetLayer() {
    static constexpr LazyRE2 kActivates = {
        R"(\bactivate\b|\bmodule\s+load\b.*(?i:python|conda))"};
    if (list_.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::string packages, list_.Finish());
    ASSIGN_OR_RETURN(const Interpreter python,
                     is_distant_
                         ? DistantInterpreter(ImageOf(job_), plan_.base())
                         : FindInterpreter(submitter_, plan_.base()));
    internal::JobPlan::Layer& layer = *plan_.mutable_layer();
    layer.set_key(Digest().Add(python.identity).Add(packages).Finish());
    layer.set_title(Abbreviate(absl::StrJoin(titles_, ", "), 100));
    layer.set_python(python.program);
    if (RE2::PartialMatch(job_.setup(), *kActivates)) {
      submitter_.warnings.push_back(absl::StrCat(
          "job.setup seems to switch to another Python, which will not see ",
          layer.title(),
          "; name that one in job.environment.conda or .python instead"));
    }
    return absl::OkStatus();
  }

 private:
  // Where a path of the config is now. A file of the source is read from the
  // snapshot, which for a run with its own code is that run's.
  std::string Find(const std::string& path) const {
    const std::string& source =
        job_.function().empty() ? job_.source().uri() : job_.function();
    std::vector<std::string> places;
    if (!IsLocal(path)) {
      for (const std::string& root : roots_) {
        places.push_back(os::ResolvePath(root, path));
      }
    } else if (plan_.has_snapshot() && IsLocal(source) &&
               os::IsDirectory(source) && os::IsWithin(path, source)) {
      const size_t kept =
          job_.source().keep_folder_name() ? source.rfind('/') : source.size();
      places.push_back(folder_.snapshot() + path.substr(kept));
    }
    for (const std::string& place : places) {
      if (os::Exists(place)) return place;
    }
    return IsLocal(path) ? path : places.front();
  }

  absl::Status AddRequirements(const std::string& path) {
    const std::string name = LastPart(path);
    titles_.push_back(name);
    const bool is_project =
        name == "setup.py" || name == "setup.cfg" || name == "pyproject.toml";
    return is_project && os::Exists(path) ? list_.AddLocal(os::ParentPath(path))
                                          : list_.AddFile(path);
  }

  absl::Status AddPackage(const std::string& package) {
    const std::string location = Locate(package, submitter_.settings.uris());
    const std::string scheme = SchemeOf(location);
    const bool is_stored = !scheme.empty() && !scheme.starts_with("http") &&
                           !absl::StrContains(scheme, '+');
    const bool is_path = IsLocal(package) || IsPackagePath(package);
    if (!is_stored && !is_path && location == package) {
      titles_.push_back(scheme.empty() ? package : LastPart(package));
      list_.AddLine(package);
      return absl::OkStatus();
    }
    titles_.push_back(LastPart(package));
    ASSIGN_OR_RETURN(const std::string path,
                     MakeLocal(submitter_, is_path ? Find(package) : package,
                               absl::StrCat(folder_.scratch(), "/package-",
                                            titles_.size())));
    return list_.AddLocal(path);
  }

  Submitter& submitter_;
  const v1::JobSpec& job_;
  const bool is_distant_ = !HasSubmittersPrograms(job_);
  const PlanFolder& folder_;
  internal::JobPlan& plan_;
  PipList list_;
  // Where relative paths are tried.
  std::vector<std::string> roots_;
  std::vector<std::string> titles_;
};

}  // namespace

absl::Status PlanEnvironment(Submitter& submitter, const v1::JobSpec& job,
                             const PlanFolder& folder,
                             internal::JobPlan& plan) {
  const EnvironmentSpec mapped = MapPlatform(submitter, job);
  for (const v1::WorkerPool& pool : job.worker_pools()) {
    if (pool.image().empty() || pool.image() == job.image() || RunsInImage(job))
      continue;
    submitter.warnings.push_back(
        absl::StrCat("the image ", pool.image(),
                     " is not used: all replicas share one environment"));
  }
  Planner planner(submitter, job, folder, plan);
  for (const EnvironmentSpec* spec : {&mapped, &job.environment()}) {
    RETURN_IF_ERROR(planner.SetBase(*spec));
    RETURN_IF_ERROR(planner.AddPackages(*spec));
  }
  RETURN_IF_ERROR(planner.AddUsualRequirements());
  return planner.SetLayer();
}

}  // namespace kriger::job
