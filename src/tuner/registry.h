#ifndef KRIGER_TUNER_REGISTRY_H_
#define KRIGER_TUNER_REGISTRY_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "store/store.h"
#include "tuner/live_study.h"

namespace kriger::tuner {

using StudyPtr = std::shared_ptr<LiveStudy>;

// The home's studies by name. Unfinished ones are loaded at once, the others on
// first use. Thread-safe; no study's lock may be held when calling it.
class Registry {
 public:
  static absl::StatusOr<std::unique_ptr<Registry>> Load(store::Store& store);

  // By resource name. A near miss is suggested.
  absl::StatusOr<StudyPtr> Find(const std::string& study_name);
  bool Contains(const std::string& study_id);
  size_t size();

  // Up to `limit` studies whose key is above `key`, oldest first.
  absl::StatusOr<std::vector<StudyPtr>> ListAfter(int64_t key, size_t limit);
  std::vector<StudyPtr> Loaded();
  absl::StatusOr<std::vector<StudyPtr>> All() { return ListAfter(0, SIZE_MAX); }
  // Where all studies' trials write on this machine.
  absl::StatusOr<std::set<std::string>> StudyFolders();

  // Stores a new study, whose name must be free.
  absl::StatusOr<StudyPtr> Add(store::StoredStudy stored,
                               const internal::WarmStart& warm_start,
                               const std::string& request_id);
  // The same for one with a past, all of which is in `change`.
  absl::StatusOr<StudyPtr> Import(store::Change change);
  absl::Status Remove(const LiveStudy& study, const std::string& request_id);

 private:
  explicit Registry(store::Store& store) : store_(store) {}

  // Gives the change a new key and its receipt, and commits it.
  absl::Status CommitNew(store::Change& change);
  // Needs mutex_.
  absl::StatusOr<StudyPtr> Get(int64_t key);

  store::Store& store_;
  std::mutex mutex_;
  // By the STUDY of "studies/STUDY".
  std::map<std::string, int64_t> keys_;
  // Null until loaded.
  std::map<int64_t, StudyPtr> studies_;
  int64_t last_key_ = 0;
};

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_REGISTRY_H_
