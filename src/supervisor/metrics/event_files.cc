#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "os/clock.h"
#include "os/paths.h"
#include "re2/re2.h"
#include "supervisor/file_trees.h"
#include "supervisor/metrics/events/event_curves.h"
#include "supervisor/metrics/events/event_reader.h"
#include "supervisor/metrics/events/event_search.h"
#include "supervisor/metrics/events/writers.h"
#include "supervisor/metrics/metric_source.h"

namespace kriger::supervisor {
namespace {

using Owner = Writers::Owner;

constexpr absl::Duration kLeastInterval = absl::Milliseconds(80);
// Of one file in one call of Collect.
constexpr int kMaxReads = 16;

// Keeps a repeated piece of work to a small share of the time.
class Pace {
 public:
  Pace(absl::Duration first_at, int rest_factor)
      : next_at_(first_at), rest_factor_(rest_factor) {}

  template <typename Work>
  void RunIfDue(absl::Duration now, const Work& work) {
    if (now < next_at_) return;
    const absl::Duration start = os::Uptime();
    work();
    next_at_ = now + std::clamp((os::Uptime() - start) * rest_factor_,
                                kLeastInterval, absl::Minutes(1));
  }

 private:
  absl::Duration next_at_;
  int rest_factor_;
};

// The search outside the trial's folders costs a small share of its run time,
// so that short trials stay cheap beside a vast folder.
int64_t SearchBudget(absl::Duration run_time) {
  // No library that writes event files has even loaded by then.
  if (run_time < absl::Milliseconds(50)) return 0;
  return std::min<int64_t>(30 * absl::ToInt64Milliseconds(run_time), 2000000);
}

class EventFiles final : public MetricSource {
 public:
  explicit EventFiles(const SourceOptions& options)
      : launch_(options.launch), curves_(options) {
    for (const std::string* folder :
         {&launch_.trial_dir(), &launch_.workspace().folder()}) {
      if (!folder->empty()) own_folders_.push_back(os::RealPath(*folder));
    }
    for (const std::string& path : InOwnFolders()) {
      if (File* file = Follow(path)) file->reader.SkipToEnd(path);
    }
  }

  void OnStart(const std::vector<pid_t>& leaders) override {
    writers_.SetLeaders(leaders);
  }

  void Collect(absl::Duration now) override {
    looking_.RunIfDue(now, [this] { writers_.Look(); });
    searching_.RunIfDue(now, [this] { Search(); });
    reading_.RunIfDue(now, [&] {
      Read(kMaxReads);
      curves_.Publish(now);
    });
  }

  void Drain() override {
    Search();
    Read(INT32_MAX);
    curves_.Finish();
  }

 private:
  struct File {
    std::string path;
    EventCurves::Run run;
    EventReader reader;
  };

  std::vector<std::string> InOwnFolders() const {
    std::vector<std::string> paths;
    for (const std::string& folder : own_folders_) {
      std::ranges::move(FindAllEventFiles(folder), std::back_inserter(paths));
    }
    return paths;
  }

  // Empty if it lies in none.
  std::string OwnFolderOf(const std::string& path) const {
    for (auto own = own_folders_.rbegin(); own != own_folders_.rend(); ++own) {
      if (os::IsWithin(path, *own)) return *own;
    }
    return "";
  }

  void Search() {
    std::vector<std::string> named = FoldersInArguments(launch_);
    std::erase_if(named, [this](const std::string& folder) {
      return !OwnFolderOf(folder).empty();
    });
    std::vector<std::string> roots = named;
    if (!launch_.has_workspace() && !launch_.working_dir().empty()) {
      roots.push_back(os::RealPath(launch_.working_dir()));
    }
    std::vector<std::string> paths = FindSomeEventFiles(
        roots, start_time_, SearchBudget(os::Uptime() - start_uptime_));
    std::ranges::move(InOwnFolders(), std::back_inserter(paths));
    std::ranges::copy(writers_.chiefs_files(), std::back_inserter(paths));
    bool has_looked = false;
    for (const std::string& path : paths) {
      if (refused_.contains(path)) continue;
      // Its writer may be newer than the last look.
      if (!accepted_.contains(path) && !std::exchange(has_looked, true)) {
        writers_.Look();
      }
      if (accepted_.contains(path) || IsChiefs(path, named)) Follow(path);
    }
  }

  bool IsChiefs(const std::string& path,
                const std::vector<std::string>& named) {
    const Owner owner = writers_.OwnerOf(path);
    if (!OwnFolderOf(path).empty()) {
      if (launch_.spread() == internal::Launch::SHARED_FILES) {
        // The other replicas write here too, out of our sight.
        if (owner == Owner::kChief || !NamesMoreThanThisHost(path)) return true;
      } else if (owner != Owner::kOtherReplica && owner != Owner::kOtherTrial) {
        // A stranger's id may be one from inside a container.
        return true;
      }
    } else if (!IsOld(path)) {
      if (owner == Owner::kChief) return true;
      const auto proves = [&](const std::string& folder) {
        return os::IsWithin(path, folder) && IsForThisTrialAlone(folder);
      };
      // The chief may yet be seen to open it.
      if (owner == Owner::kUnknown && std::ranges::none_of(named, proves)) {
        return false;
      }
      if (owner == Owner::kUnknown && !IsBeingWritten(path)) return true;
      writers_.Look();
      if (writers_.OwnerOf(path) == Owner::kChief) return true;
    }
    refused_.insert(path);
    return false;
  }

  bool IsOld(const std::string& path) const {
    static const LazyRE2 kTime = {R"(tfevents\.(\d+)\.[^/]*$)", RE2::Latin1};
    int64_t seconds = 0;
    if (RE2::PartialMatch(path, *kTime, &seconds) &&
        seconds < absl::ToUnixSeconds(start_time_)) {
      return true;
    }
    const std::optional<struct stat> info = Inspect(path);
    return info && absl::TimeFromTimespec(info->st_mtim) < start_time_;
  }

  bool IsForThisTrialAlone(const std::string& folder) const {
    if (os::IsWithin(os::RealPath(launch_.working_dir()), folder)) return false;
    if (launch_.parallel_trials() <= 1) return true;
    const std::string id =
        os::ParseEnvironment(launch_.environment())["KRIGER_TRIAL_ID"];
    const size_t name = folder.find_last_of("/-_=");
    return folder.substr(name + 1) == id;
  }

  // Null if the file is gone.
  File* Follow(const std::string& path) {
    const std::optional<struct stat> info = Inspect(path);
    if (!info) return nullptr;
    accepted_.insert(path);
    // So a file is not read again when its folder is renamed.
    const auto [entry, is_new] =
        files_.try_emplace({path.substr(path.rfind('/')), info->st_ino});
    File& file = entry->second;
    file.path = path;
    if (is_new) {
      file.run.folder = os::ParentPath(path);
      file.run.name = file.run.folder.substr(OwnFolderOf(path).size());
    }
    return &file;
  }

  void Read(int max_reads) {
    for (auto& [key, file] : files_) {
      // Another file has taken its path, and has an entry of its own.
      const std::optional<struct stat> info = Inspect(file.path);
      bool more = info && info->st_ino == key.second;
      for (int i = 0; more && i < max_reads; ++i) {
        std::vector<Scalar> scalars;
        more = file.reader.ReadSome(file.path, scalars);
        for (const Scalar& scalar : scalars) curves_.Add(file.run, scalar);
      }
    }
  }

  const internal::Launch& launch_;
  const absl::Time start_time_ = FileTimeNow();
  const absl::Duration start_uptime_ = os::Uptime();
  // The trial's folder and its workspace, as real paths.
  std::vector<std::string> own_folders_;
  Writers writers_;
  EventCurves curves_;
  // By name, which starts with the time, and inode.
  std::map<std::pair<std::string, ino_t>, File> files_;
  std::set<std::string> accepted_;
  std::set<std::string> refused_;
  Pace looking_{start_uptime_ + kLeastInterval, 50};
  Pace searching_{start_uptime_ + kLeastInterval, 200};
  Pace reading_{start_uptime_ + kLeastInterval, 10};
};

}  // namespace

MetricSourceOr MakeEventFiles(const SourceOptions& options) {
  return std::make_unique<EventFiles>(options);
}

}  // namespace kriger::supervisor
