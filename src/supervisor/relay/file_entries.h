// Reading folders as the entries and pieces of relay.proto.

#ifndef KRIGER_SUPERVISOR_RELAY_FILE_ENTRIES_H_
#define KRIGER_SUPERVISOR_RELAY_FILE_ENTRIES_H_

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "kriger/internal/relay.pb.h"
#include "os/files.h"

namespace kriger::supervisor {

// The path that a shipment itself has among its entries.
inline constexpr char kShipmentPath[] = "0";

// What a piece counts for beside its bytes, which bounds their number too.
inline constexpr int64_t kPieceOverhead = 2048;

inline bool ConcernsFiles(const internal::RelayRequest& request) {
  return !request.files().empty() || request.batch() != 0;
}

// Sets all that `info` tells. False for a socket, a pipe or a device.
bool SetFacts(const struct stat& info, internal::FileEntry& entry);

// What is at `source`, under the name `path`, if it can be sent.
std::optional<internal::FileEntry> EntryOf(const std::string& source,
                                           const struct stat& info,
                                           const std::string& path);

// The folders that could not be read, by their relative paths.
using WalkErrors = std::map<std::string, absl::Status>;

// Shows `visit` all that is in a folder, with paths relative to it, and enters
// the folders for which it returns true. It follows no link, and passes over
// drafts and what vanishes meanwhile.
WalkErrors Walk(const std::string& folder,
                const std::function<bool(const std::string& path,
                                         const struct stat& info)>& visit);

// Opens a regular file, and updates its entry. NOT_FOUND if it has become
// something else.
absl::StatusOr<os::Descriptor> OpenEntry(const std::string& source,
                                         internal::FileEntry& entry);

// Nothing if the file system does not tell. `fd` is read-only.
std::optional<bool> IsOpenForWriting(int fd);

// Up to `max_bytes` from `offset`. ABORTED if the file is no longer as `entry`
// says.
absl::StatusOr<std::string> ReadContent(int fd,
                                        const internal::FileEntry& entry,
                                        int64_t offset, int64_t max_bytes);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_FILE_ENTRIES_H_
