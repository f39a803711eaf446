// The JSON file that holds a study whole.

#ifndef KRIGER_TUNER_ARCHIVE_FORMAT_H_
#define KRIGER_TUNER_ARCHIVE_FORMAT_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "kriger/internal/admin_records.pb.h"

namespace kriger::tuner {

inline constexpr int64_t kMaxArchiveBytes = int64_t{1} << 30;

// The file is the head, each trial's text with commas between, and the tail.
// `archive` has no trials.
absl::StatusOr<std::string> ArchiveHead(const internal::StudyArchive& archive);
absl::StatusOr<std::string> ArchiveItem(const internal::ArchivedTrial& trial);
inline constexpr char kArchiveTail[] = "\n]}\n";

// Also checks all that the tuner takes for granted of a stored study.
absl::StatusOr<internal::StudyArchive> ParseArchive(const std::string& bytes);

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_ARCHIVE_FORMAT_H_
