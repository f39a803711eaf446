// A thin layer over SQLite's C interface.

#ifndef KRIGER_STORE_DATABASE_H_
#define KRIGER_STORE_DATABASE_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <utility>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

struct sqlite3;
struct sqlite3_stmt;

namespace kriger::store {

// A string that is bound as bytes, not text.
struct Blob {
  absl::string_view bytes;
};

class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  int64_t Integer(int column) const;
  // Valid until the next row.
  absl::string_view Bytes(int column) const;

 private:
  sqlite3_stmt* statement_;
};

// Replaces the files of the database at `path` with copies. A process elsewhere
// that has them open, and may only be frozen, can then do the database no harm,
// and its locks are void.
absl::Status CutOffWriters(const std::string& path);

// One connection. Not thread-safe. A full disk is RESOURCE_EXHAUSTED, and a
// damaged file DATA_LOSS.
class Database {
 public:
  using Argument = std::variant<int64_t, absl::string_view, Blob>;
  using RowReader = std::function<absl::Status(const Row&)>;

  // Makes the file, with mode 0600, if it is missing. Off a local disk, no
  // other connection can use it meanwhile.
  static absl::StatusOr<std::unique_ptr<Database>> Open(
      const std::string& path);

  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  const std::string& path() const { return path_; }

  // Runs one statement, which is prepared once and kept.
  absl::Status Run(absl::string_view sql,
                   std::initializer_list<Argument> arguments = {},
                   const RowReader& read_row = nullptr);

  // The first column of the statement's last row; 0 if there is none.
  absl::StatusOr<int64_t> ReadInteger(absl::string_view sql);

  // Runs any number of statements, once.
  absl::Status RunScript(const std::string& sql);

  // Commits all that `body` does or, on any error, none of it.
  absl::Status Transact(const std::function<absl::Status()>& body);

  // Writes the database to the empty `copy`, a part at a time. Between parts it
  // calls `pause`, during which this connection may be used.
  absl::Status CopyTo(Database& copy, const std::function<void()>& pause);

 private:
  explicit Database(std::string path) : path_(std::move(path)) {}

  absl::StatusOr<sqlite3_stmt*> Prepare(absl::string_view sql);
  absl::Status Error(int code) const;

  std::string path_;
  sqlite3* connection_ = nullptr;
  absl::flat_hash_map<std::string, sqlite3_stmt*> statements_;
};

}  // namespace kriger::store

#endif  // KRIGER_STORE_DATABASE_H_
