#ifndef KRIGER_SUPERVISOR_RELAY_MERGED_LOG_H_
#define KRIGER_SUPERVISOR_RELAY_MERGED_LOG_H_

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace kriger::supervisor {

// Appends the replicas' logs to the trial's, each byte once. The trial's log
// has other writers too, so its size tells nothing. Instead a file of marks
// says how far each replica is, and announces each write beforehand.
class MergedLog {
 public:
  MergedLog(std::string log_path, std::string marks_path, int replicas)
      : log_path_(std::move(log_path)),
        marks_path_(std::move(marks_path)),
        marks_(replicas) {}

  // Finds out what became of a write that was announced. Call it first.
  absl::Status Load();

  // Appends those of `bytes` that continue the replica's log; they begin at
  // `offset` in it.
  absl::Status Append(int replica, int64_t offset, absl::string_view bytes);

  int64_t size(int replica) const { return marks_[replica].size; }

 private:
  // As it is stored. Its size divides a page's, so it is written atomically.
  struct Mark {
    int64_t size = 0;
    // The write under way, if `length` is not 0: where in the trial's log, and
    // its first bytes.
    int64_t position = 0;
    int64_t length = 0;
    std::array<char, 104> start = {};
  };
  static_assert(sizeof(Mark) == 128);

  absl::Status Save(int file, int replica, const Mark& mark) const;

  const std::string log_path_;
  const std::string marks_path_;
  std::vector<Mark> marks_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_MERGED_LOG_H_
