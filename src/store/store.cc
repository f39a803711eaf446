#include "store/store.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "store/schema.h"
#include "study/life_cycle.h"

namespace kriger::store {
namespace {

constexpr absl::Duration kReceiptLifetime = absl::Hours(24);
constexpr absl::Duration kReceiptSweepInterval = absl::Hours(1);

absl::Status Parse(absl::string_view bytes,
                   google::protobuf::MessageLite& message) {
  if (message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return absl::OkStatus();
  }
  return absl::DataLossError(
      absl::StrCat("the database holds a damaged ", message.GetTypeName()));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> Store::Open(
    const std::string& path, std::function<void()> guard) {
  ASSIGN_OR_RETURN(std::unique_ptr<Database> database, Database::Open(path));
  RETURN_IF_ERROR(Migrate(Migrations(), *database));
  RETURN_IF_ERROR(database->RunScript(
      "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON"));
  return std::unique_ptr<Store>(
      new Store(std::move(database), std::move(guard)));
}

absl::Status Store::Commit(const Change& change, Durability durability) {
  Waiter self{&change, durability, std::nullopt};
  std::unique_lock lock(queue_mutex_);
  queue_.push_back(&self);
  group_written_.wait(lock, [&] { return self.result || !writing_; });
  if (self.result) return *self.result;

  // No one is writing, so this thread writes for all who wait.
  writing_ = true;
  const std::vector<Waiter*> group = std::exchange(queue_, {});
  lock.unlock();
  std::vector<absl::Status> results;
  {
    const std::lock_guard database_lock(database_mutex_);
    guard_();
    results = WriteGroup(group);
    guard_();
  }
  lock.lock();
  for (size_t i = 0; i < group.size(); ++i) group[i]->result = results[i];
  writing_ = false;
  group_written_.notify_all();
  return *self.result;
}

std::vector<absl::Status> Store::WriteGroup(const std::vector<Waiter*>& group) {
  std::vector<absl::Status> results(group.size(), WriteTogether(group));
  if (!results.front().ok() && group.size() > 1) {
    // One bad change must not fail its neighbours.
    for (size_t i = 0; i < group.size(); ++i) {
      results[i] = WriteTogether({group[i]});
    }
  }
  return results;
}

absl::Status Store::WriteTogether(const std::vector<Waiter*>& group) {
  Durability durability = Durability::kSurvivesKill;
  for (const Waiter* waiter : group) {
    durability = std::max(durability, waiter->durability);
  }
  if (durability_ != durability) {
    // With a write-ahead log, NORMAL hands a commit to the kernel, and FULL
    // syncs it along with all before it. Neither can corrupt the file.
    RETURN_IF_ERROR(database_->RunScript(durability == Durability::kSurvivesKill
                                             ? "PRAGMA synchronous = NORMAL"
                                             : "PRAGMA synchronous = FULL"));
    durability_ = durability;
  }
  return database_->Transact([&] {
    for (const Waiter* waiter : group) RETURN_IF_ERROR(Write(*waiter->change));
    return absl::OkStatus();
  });
}

absl::Status Store::Write(const Change& change) {
  const int64_t key = change.study_key;
  RETURN_IF_ERROR(WriteReceipt(change));
  if (change.delete_study) {
    return database_->Run("DELETE FROM studies WHERE key = ?", {key});
  }
  RETURN_IF_ERROR(WriteStudy(change));
  for (const auto& [id, record] : change.trials) {
    RETURN_IF_ERROR(database_->Run(
        "INSERT INTO trials VALUES (?, ?, ?) ON CONFLICT (study, id) "
        "DO UPDATE SET record = excluded.record",
        {key, id, Blob{record.SerializeAsString()}}));
  }
  for (const auto& [trial_id, attempt, report] : change.reports) {
    RETURN_IF_ERROR(database_->Run(
        "INSERT INTO reports VALUES (NULL, ?, ?, ?, ?)",
        {key, trial_id, attempt, Blob{report.SerializeAsString()}}));
  }
  if (change.warm_start) {
    RETURN_IF_ERROR(
        database_->Run("INSERT OR REPLACE INTO warm_starts VALUES (?, ?)",
                       {key, Blob{change.warm_start->SerializeAsString()}}));
  }
  if (!change.searcher_state) return absl::OkStatus();
  return database_->Run("INSERT OR REPLACE INTO searchers VALUES (?, ?)",
                        {key, Blob{*change.searcher_state}});
}

absl::Status Store::WriteStudy(const Change& change) {
  if (!change.study) return absl::OkStatus();
  const v1::Study& study = change.study->study();
  RETURN_IF_ERROR(database_->Run(
      "INSERT INTO studies VALUES (?, ?, ?, ?) ON CONFLICT (key) DO UPDATE "
      "SET unfinished = excluded.unfinished, record = excluded.record",
      {change.study_key, study.name(), HasEnded(study) ? 0 : 1,
       Blob{change.study->SerializeAsString()}}));
  const auto add_revision = [&](int revision, const v1::StudyConfig& config) {
    return database_->Run(
        "INSERT INTO config_revisions VALUES (?, ?, ?)",
        {change.study_key, revision, Blob{config.SerializeAsString()}});
  };
  for (int revision = 0; const auto& config : change.earlier_configs) {
    RETURN_IF_ERROR(add_revision(++revision, config));
  }
  if (!change.config) return absl::OkStatus();
  return add_revision(study.config_revision(), *change.config);
}

absl::Status Store::WriteReceipt(const Change& change) {
  if (change.request_id.empty()) return absl::OkStatus();
  const absl::Time now = absl::Now();
  if (now >= next_receipt_sweep_) {
    RETURN_IF_ERROR(
        database_->Run("DELETE FROM receipts WHERE time < ?",
                       {absl::ToUnixSeconds(now - kReceiptLifetime)}));
    next_receipt_sweep_ = now + kReceiptSweepInterval;
  }
  return database_->Run("INSERT OR REPLACE INTO receipts VALUES (?, ?, ?)",
                        {change.request_id, absl::ToUnixSeconds(now),
                         Blob{change.receipt.SerializeAsString()}});
}

absl::StatusOr<std::vector<StudyEntry>> Store::ListStudies() {
  const std::lock_guard lock(database_mutex_);
  std::vector<StudyEntry> entries;
  RETURN_IF_ERROR(database_->Run(
      "SELECT key, name, unfinished FROM studies ORDER BY key", {},
      [&](const Row& row) {
        entries.push_back(
            {row.Integer(0), std::string(row.Bytes(1)), row.Integer(2) != 0});
        return absl::OkStatus();
      }));
  return entries;
}

absl::StatusOr<StoredStudy> Store::LoadStudy(int64_t key) {
  const std::lock_guard lock(database_mutex_);
  StoredStudy stored;
  RETURN_IF_ERROR(database_->Run(
      "SELECT record, state FROM studies LEFT JOIN searchers ON study = key "
      "WHERE key = ?",
      {key}, [&](const Row& row) {
        stored.searcher_state = std::string(row.Bytes(1));
        return Parse(row.Bytes(0), stored.record);
      }));
  if (!stored.record.has_study()) {
    return absl::NotFoundError("the study has been deleted");
  }
  RETURN_IF_ERROR(database_->Run(
      "SELECT config FROM config_revisions WHERE study = ? AND revision = ?",
      {key, stored.record.study().config_revision()},
      [&](const Row& row) { return Parse(row.Bytes(0), stored.config); }));
  RETURN_IF_ERROR(database_->Run(
      "SELECT record FROM trials WHERE study = ? ORDER BY id", {key},
      [&](const Row& row) {
        RETURN_IF_ERROR(Parse(row.Bytes(0), stored.trials.emplace_back()));
        return stored.trials.back().trial().id() == std::ssize(stored.trials)
                   ? absl::OkStatus()
                   : absl::DataLossError(absl::StrCat(
                         "the database lacks trial ", stored.trials.size(),
                         " of ", stored.record.study().name()));
      }));
  return stored;
}

absl::StatusOr<std::vector<v1::StudyConfig>> Store::LoadEarlierConfigs(
    int64_t key, int revision) {
  const std::lock_guard lock(database_mutex_);
  std::vector<v1::StudyConfig> configs;
  RETURN_IF_ERROR(database_->Run(
      "SELECT config FROM config_revisions WHERE study = ? AND revision < ? "
      "ORDER BY revision",
      {key, revision}, [&](const Row& row) {
        return Parse(row.Bytes(0), configs.emplace_back());
      }));
  return configs;
}

absl::StatusOr<internal::WarmStart> Store::LoadWarmStart(int64_t key) {
  const std::lock_guard lock(database_mutex_);
  internal::WarmStart warm_start;
  RETURN_IF_ERROR(database_->Run(
      "SELECT results FROM warm_starts WHERE study = ?", {key},
      [&](const Row& row) { return Parse(row.Bytes(0), warm_start); }));
  return warm_start;
}

absl::StatusOr<std::vector<StoredReport>> Store::LoadReports(int64_t study_key,
                                                             int64_t trial_id) {
  const std::lock_guard lock(database_mutex_);
  std::vector<StoredReport> reports;
  RETURN_IF_ERROR(database_->Run(
      "SELECT attempt, report FROM reports WHERE study = ? AND trial = ? "
      "ORDER BY arrival",
      {study_key, trial_id}, [&](const Row& row) {
        reports.push_back({trial_id, static_cast<int>(row.Integer(0)), {}});
        return Parse(row.Bytes(1), reports.back().report);
      }));
  return reports;
}

absl::StatusOr<std::optional<internal::Receipt>> Store::FindReceipt(
    const std::string& request_id) {
  std::optional<internal::Receipt> receipt;
  if (request_id.empty()) return receipt;
  const std::lock_guard lock(database_mutex_);
  RETURN_IF_ERROR(database_->Run(
      "SELECT receipt FROM receipts WHERE request_id = ?", {request_id},
      [&](const Row& row) { return Parse(row.Bytes(0), receipt.emplace()); }));
  return receipt;
}

absl::Status Store::CopyTo(const std::string& path) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Database> copy, Database::Open(path));
  // A sync of the whole file would hold up commits, so that is the caller's.
  RETURN_IF_ERROR(copy->RunScript("PRAGMA synchronous = OFF"));
  std::unique_lock lock(database_mutex_);
  return database_->CopyTo(*copy, [&lock] {
    lock.unlock();
    absl::SleepFor(absl::Milliseconds(1));
    lock.lock();
  });
}

}  // namespace kriger::store
