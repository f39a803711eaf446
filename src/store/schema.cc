#include "store/schema.h"

#include <cstdint>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"

namespace kriger::store {
namespace {

// "Krig" in the file's header.
constexpr int64_t kApplicationId = 0x4B726967;

// Values are kept in serialized protos: they hold NaN, which SQLite would turn
// into NULL, and gain fields without a migration.
absl::Status CreateTables(Database& database) {
  return database.RunScript(R"sql(
    CREATE TABLE studies (
      key INTEGER PRIMARY KEY,
      name TEXT NOT NULL UNIQUE,
      unfinished INTEGER NOT NULL,  -- whether a starting server must tend it
      record BLOB NOT NULL          -- kriger.internal.StudyRecord
    );
    CREATE TABLE config_revisions (
      study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
      revision INTEGER NOT NULL,
      config BLOB NOT NULL,         -- kriger.v1.StudyConfig
      PRIMARY KEY (study, revision)
    );
    CREATE TABLE searchers (
      study INTEGER PRIMARY KEY REFERENCES studies ON DELETE CASCADE,
      state BLOB NOT NULL           -- Searcher::SaveState
    );
    CREATE TABLE trials (
      study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
      id INTEGER NOT NULL,
      record BLOB NOT NULL,         -- kriger.internal.TrialRecord
      PRIMARY KEY (study, id)
    );
    CREATE TABLE reports (
      arrival INTEGER PRIMARY KEY,
      study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
      trial INTEGER NOT NULL,
      attempt INTEGER NOT NULL,
      report BLOB NOT NULL          -- kriger.internal.Report
    );
    CREATE INDEX reports_by_trial ON reports (study, trial);
    CREATE TABLE receipts (
      request_id TEXT PRIMARY KEY,
      time INTEGER NOT NULL,        -- Unix seconds
      receipt BLOB NOT NULL         -- kriger.internal.Receipt
    ) WITHOUT ROWID;
  )sql");
}

absl::Status AddWarmStarts(Database& database) {
  return database.RunScript(R"sql(
    CREATE TABLE warm_starts (
      study INTEGER PRIMARY KEY REFERENCES studies ON DELETE CASCADE,
      results BLOB NOT NULL         -- kriger.internal.WarmStart
    );
  )sql");
}

}  // namespace

std::vector<Migration> Migrations() { return {CreateTables, AddWarmStarts}; }

absl::Status Migrate(const std::vector<Migration>& migrations,
                     Database& database) {
  ASSIGN_OR_RETURN(const int64_t version,
                   database.ReadInteger("PRAGMA user_version"));
  ASSIGN_OR_RETURN(const int64_t application,
                   database.ReadInteger("PRAGMA application_id"));
  ASSIGN_OR_RETURN(const int64_t tables,
                   database.ReadInteger("SELECT count(*) FROM sqlite_master"));
  const std::string path = ToUtf8(database.path());
  if (version < 0 || (application != kApplicationId && tables + version > 0)) {
    return absl::FailedPreconditionError(
        absl::StrCat(path, " is not a Kriger database"));
  }
  const auto latest = static_cast<int64_t>(migrations.size());
  if (version > latest) {
    return absl::FailedPreconditionError(absl::StrCat(
        path, " was written by a newer Kriger (schema version ", version,
        ", where this one knows ", latest, "): upgrade Kriger"));
  }
  if (version == latest) return absl::OkStatus();
  return database.Transact([&] {
    for (int64_t next = version; next < latest; ++next) {
      RETURN_IF_ERROR(migrations[next](database));
    }
    return database.RunScript(
        absl::StrCat("PRAGMA application_id = ", kApplicationId,
                     "; PRAGMA user_version = ", latest));
  });
}

}  // namespace kriger::store
