#ifndef KRIGER_STORE_STORE_H_
#define KRIGER_STORE_STORE_H_

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "kriger/internal/attempt.pb.h"
#include "kriger/internal/records.pb.h"
#include "kriger/internal/warm_start.pb.h"
#include "kriger/v1/config.pb.h"
#include "os/files.h"
#include "store/database.h"

namespace kriger::store {

using os::Durability;

struct StoredReport {
  int64_t trial_id = 0;
  int attempt = 0;
  internal::Report report;
};

// What one transaction does to one study.
struct Change {
  int64_t study_key = 0;
  std::optional<internal::StudyRecord> study;
  // Stored as the revision that `study` names.
  std::optional<v1::StudyConfig> config;
  // Of a study that comes with a past: the revisions before that, from 1.
  std::vector<v1::StudyConfig> earlier_configs;
  // New and changed trials, by id.
  std::map<int64_t, internal::TrialRecord> trials;
  std::vector<StoredReport> reports;
  std::optional<std::string> searcher_state;
  std::optional<internal::WarmStart> warm_start;
  bool delete_study = false;
  // Unless it is empty, `receipt` is kept under it for a day.
  std::string request_id;
  internal::Receipt receipt;
};

struct StudyEntry {
  int64_t key = 0;
  std::string name;
  // ACTIVE or STOPPING.
  bool unfinished = false;
};

struct StoredStudy {
  internal::StudyRecord record;
  // The revision that the record names.
  v1::StudyConfig config;
  std::string searcher_state;
  // By id, from 1 without gaps.
  std::vector<internal::TrialRecord> trials;
};

// Kriger's database. Thread-safe.
class Store {
 public:
  // Creates or migrates the database as needed. `guard` is called before and
  // after each write, and returns only while the database is this process's.
  static absl::StatusOr<std::unique_ptr<Store>> Open(
      const std::string& path, std::function<void()> guard = [] {});

  // Writes all of `change` or none. Changes that arrive while another is being
  // written share the next transaction.
  absl::Status Commit(const Change& change, Durability durability);

  // By ascending key.
  absl::StatusOr<std::vector<StudyEntry>> ListStudies();
  absl::StatusOr<StoredStudy> LoadStudy(int64_t key);
  // The revisions before `revision`, from 1.
  absl::StatusOr<std::vector<v1::StudyConfig>> LoadEarlierConfigs(int64_t key,
                                                                  int revision);
  // Empty for a study that has none.
  absl::StatusOr<internal::WarmStart> LoadWarmStart(int64_t key);
  // In the order of their arrival.
  absl::StatusOr<std::vector<StoredReport>> LoadReports(int64_t study_key,
                                                        int64_t trial_id);
  // Nothing for an empty id.
  absl::StatusOr<std::optional<internal::Receipt>> FindReceipt(
      const std::string& request_id);

  // Makes a new file that holds the database as it is when the call ends.
  // Commits go on meanwhile.
  absl::Status CopyTo(const std::string& path);

 private:
  struct Waiter {
    const Change* change;
    Durability durability;
    std::optional<absl::Status> result;
  };

  Store(std::unique_ptr<Database> database, std::function<void()> guard)
      : guard_(std::move(guard)), database_(std::move(database)) {}

  // These need database_mutex_.
  std::vector<absl::Status> WriteGroup(const std::vector<Waiter*>& group);
  absl::Status WriteTogether(const std::vector<Waiter*>& group);
  absl::Status Write(const Change& change);
  absl::Status WriteStudy(const Change& change);
  absl::Status WriteReceipt(const Change& change);

  const std::function<void()> guard_;

  std::mutex queue_mutex_;
  std::condition_variable group_written_;
  std::vector<Waiter*> queue_;
  bool writing_ = false;

  std::mutex database_mutex_;
  std::unique_ptr<Database> database_;
  std::optional<Durability> durability_;
  absl::Time next_receipt_sweep_ = absl::InfinitePast();
};

}  // namespace kriger::store

#endif  // KRIGER_STORE_STORE_H_
