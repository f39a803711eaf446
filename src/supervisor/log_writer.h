#ifndef KRIGER_SUPERVISOR_LOG_WRITER_H_
#define KRIGER_SUPERVISOR_LOG_WRITER_H_

#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "os/files.h"
#include "supervisor/network_files.h"

namespace kriger::supervisor {

struct LogLimits {
  // Output is written as it comes up to here.
  size_t head_bytes = size_t{64} << 20;
  // After that, only the latest of it now and then, so that whoever follows the
  // log still sees progress.
  size_t excerpt_bytes = size_t{4} << 10;
  absl::Duration excerpt_interval = absl::Seconds(30);
  size_t all_excerpts_bytes = size_t{64} << 20;
  // The end of the output is always kept.
  size_t tail_bytes = size_t{1} << 20;
};

// Appends a trial's output to its log, within bounds on both disk and memory.
// Where output is left out, a line in the log says how much.
class LogWriter {
 public:
  explicit LogWriter(os::Descriptor file, LogLimits limits = {})
      : file_(std::move(file)), limits_(limits) {}

  void Append(absl::string_view output);

  // Writes an excerpt if one is due, or what a full disk refused earlier.
  void Tick(absl::Duration now);

  // Writes the end of the output.
  void Finish();

  // Whether the last write failed for lack of room.
  bool out_of_room() const { return out_of_room_; }

  Syncer& syncer() { return syncer_; }

 private:
  void KeepLast(size_t bytes);
  void WriteHeld();
  size_t Write(absl::string_view bytes);

  os::Descriptor file_;
  Syncer syncer_{file_.get()};
  LogLimits limits_;
  std::string held_;
  // Bytes dropped just before `held_`.
  size_t left_out_ = 0;
  size_t written_ = 0;
  absl::Duration next_excerpt_;
  bool out_of_room_ = false;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_LOG_WRITER_H_
