#ifndef KRIGER_STORE_SCHEMA_H_
#define KRIGER_STORE_SCHEMA_H_

#include <functional>
#include <vector>

#include "absl/status/status.h"
#include "store/database.h"

namespace kriger::store {

// Takes a database from one schema version to the next.
using Migration = std::function<absl::Status(Database&)>;

// Kriger's own: the n-th makes version n, so their count is the present one.
// A released migration never changes.
std::vector<Migration> Migrations();

// Applies the migrations that the database lacks, all or none. A database of a
// newer version, or of another program, is refused untouched.
absl::Status Migrate(const std::vector<Migration>& migrations,
                     Database& database);

}  // namespace kriger::store

#endif  // KRIGER_STORE_SCHEMA_H_
