#include "store/database.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/file_system.h"
#include "os/files.h"

namespace kriger::store {
namespace {

// For a user's own sqlite3 shell, which may hold a lock briefly.
constexpr int kBusyMilliseconds = 5000;

int Bind(sqlite3_stmt* statement, int index,
         const Database::Argument& argument) {
  if (const auto* integer = std::get_if<int64_t>(&argument)) {
    return sqlite3_bind_int64(statement, index, *integer);
  }
  const auto* blob = std::get_if<Blob>(&argument);
  const absl::string_view bytes =
      blob != nullptr ? blob->bytes : std::get<absl::string_view>(argument);
  // A null pointer would bind NULL.
  const char* data = bytes.empty() ? "" : bytes.data();
  return blob != nullptr
             ? sqlite3_bind_blob64(statement, index, data, bytes.size(),
                                   SQLITE_STATIC)
             : sqlite3_bind_text64(statement, index, data, bytes.size(),
                                   SQLITE_STATIC, SQLITE_UTF8);
}

bool CanLock(const std::string& path) {
  const absl::StatusOr<os::Descriptor> file = os::Open(path, O_RDWR);
  struct flock first_byte = {.l_type = F_RDLCK, .l_len = 1};
  return !file.ok() || fcntl(file->get(), F_SETLK, &first_byte) == 0 ||
         errno == EAGAIN || errno == EACCES;
}

absl::Status ReplaceWithCopy(const std::string& path) {
  constexpr size_t kChunkBytes = size_t{4} << 20;
  const std::string draft = path + ".copy";
  const absl::Cleanup remove_draft = [&draft] { unlink(draft.c_str()); };
  ASSIGN_OR_RETURN(const os::Descriptor copy,
                   os::Open(draft, O_WRONLY | O_CREAT | O_TRUNC));
  for (int64_t offset = 0;; offset += kChunkBytes) {
    ASSIGN_OR_RETURN(const std::string chunk,
                     os::ReadFile(path, offset, kChunkBytes));
    RETURN_IF_ERROR(os::WriteAll(copy.get(), chunk, draft));
    if (chunk.size() < kChunkBytes) break;
  }
  if (fsync(copy.get()) != 0 || rename(draft.c_str(), path.c_str()) != 0) {
    return os::ErrnoError("replace", path);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CutOffWriters(const std::string& path) {
  // In this order, a checkpoint meanwhile moves no page out of sight.
  for (const std::string& file : {path, path + "-wal"}) {
    if (os::Exists(file)) RETURN_IF_ERROR(ReplaceWithCopy(file));
  }
  return absl::OkStatus();
}

int64_t Row::Integer(int column) const {
  return sqlite3_column_int64(statement_, column);
}

absl::string_view Row::Bytes(int column) const {
  const auto* data =
      static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

absl::StatusOr<std::unique_ptr<Database>> Database::Open(
    const std::string& path) {
  // SQLite would use 0644, and gives its side files the mode of this one.
  if (!os::Exists(path)) {
    RETURN_IF_ERROR(os::Open(path, O_RDWR | O_CREAT, 0600).status());
  }
  std::unique_ptr<Database> database(new Database(path));
  const bool is_shared = !os::IsOnLocalDisk(path);
  // The home's lock keeps other servers out. SQLite's own, where there are any,
  // keep out a user's sqlite3 shell.
  const char* layer = is_shared && !CanLock(path) ? "unix-none" : nullptr;
  const int code =
      sqlite3_open_v2(path.c_str(), &database->connection_,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, layer);
  if (code != SQLITE_OK) return database->Error(code);
  sqlite3_busy_timeout(database->connection_, kBusyMilliseconds);
  // Set before the first read, this keeps the write-ahead log's index on the
  // heap, rather than in a mapped file.
  if (is_shared) {
    RETURN_IF_ERROR(database->RunScript("PRAGMA locking_mode = EXCLUSIVE"));
  }
  return database;
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(connection_);
}

absl::Status Database::Error(int code) const {
  const std::string path = ToUtf8(path_);
  const int cause =
      code == SQLITE_IOERR ? sqlite3_system_errno(connection_) : 0;
  if (code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT ||
      cause == EFBIG || (code == SQLITE_IOERR && os::IsDiskFull(path_))) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the disk is full: no space is left to write ", path,
                     "; nothing is lost, and work goes on once there is room"));
  }
  const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
  return {damaged ? absl::StatusCode::kDataLoss : absl::StatusCode::kInternal,
          absl::StrCat(
              path, ": ", sqlite3_errmsg(connection_),
              cause != 0 ? ": " + std::generic_category().message(cause) : "")};
}

absl::StatusOr<sqlite3_stmt*> Database::Prepare(absl::string_view sql) {
  if (const auto found = statements_.find(sql); found != statements_.end()) {
    return found->second;
  }
  sqlite3_stmt* statement = nullptr;
  const int code =
      sqlite3_prepare_v3(connection_, sql.data(), static_cast<int>(sql.size()),
                         SQLITE_PREPARE_PERSISTENT, &statement, nullptr);
  if (code != SQLITE_OK) return Error(code);
  statements_.emplace(sql, statement);
  return statement;
}

absl::Status Database::Run(absl::string_view sql,
                           std::initializer_list<Argument> arguments,
                           const RowReader& read_row) {
  ASSIGN_OR_RETURN(sqlite3_stmt* const statement, Prepare(sql));
  const absl::Cleanup reset = [statement] { sqlite3_reset(statement); };
  int index = 0;
  for (const Argument& argument : arguments) {
    const int code = Bind(statement, ++index, argument);
    if (code != SQLITE_OK) return Error(code);
  }
  int code = SQLITE_OK;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    if (read_row) RETURN_IF_ERROR(read_row(Row(statement)));
  }
  return code == SQLITE_DONE ? absl::OkStatus() : Error(code);
}

absl::StatusOr<int64_t> Database::ReadInteger(absl::string_view sql) {
  int64_t value = 0;
  RETURN_IF_ERROR(Run(sql, {}, [&value](const Row& row) {
    value = row.Integer(0);
    return absl::OkStatus();
  }));
  return value;
}

absl::Status Database::RunScript(const std::string& sql) {
  const int code =
      sqlite3_exec(connection_, sql.c_str(), nullptr, nullptr, nullptr);
  return code == SQLITE_OK ? absl::OkStatus() : Error(code);
}

absl::Status Database::Transact(const std::function<absl::Status()>& body) {
  RETURN_IF_ERROR(Run("BEGIN IMMEDIATE"));
  absl::Status status = body();
  if (status.ok()) status = Run("COMMIT");
  // After some errors SQLite has rolled back by itself.
  if (sqlite3_get_autocommit(connection_) == 0) Run("ROLLBACK").IgnoreError();
  return status;
}

absl::Status Database::CopyTo(Database& copy,
                              const std::function<void()>& pause) {
  constexpr int kPagesPerPart = 512;
  sqlite3_backup* const backup =
      sqlite3_backup_init(copy.connection_, "main", connection_, "main");
  if (backup == nullptr) return copy.Error(sqlite3_errcode(copy.connection_));
  // SQLite repeats this connection's writes in the parts already copied.
  int code = SQLITE_OK;
  while ((code = sqlite3_backup_step(backup, kPagesPerPart)) == SQLITE_OK) {
    pause();
  }
  sqlite3_backup_finish(backup);
  return code == SQLITE_DONE ? absl::OkStatus() : copy.Error(code);
}

}  // namespace kriger::store
