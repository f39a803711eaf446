#ifndef KRIGER_SUPERVISOR_ATTEMPT_LOG_H_
#define KRIGER_SUPERVISOR_ATTEMPT_LOG_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "supervisor/log_writer.h"

namespace kriger::supervisor {

// The log as several writers share it: one program's output as it comes, and
// whole lines from the others. It discards all until it is open.
class AttemptLog {
 public:
  // Events are marked with the `replica`'s name, unless that is empty.
  absl::Status Open(const std::string& path, const std::string& replica = "");

  void Append(absl::string_view output);

  // Waits a moment for the output's present line to end.
  void AppendLine(absl::string_view line);

  // A life-cycle event, which is written at once.
  void Event(absl::string_view text);

  void Tick(absl::Duration now);

  // Writes all that is held. It may be repeated.
  void Flush();

  // As in Syncer.
  void SyncIfDue(absl::Duration now);
  void CatchUp();

  bool out_of_room() const { return writer_ && writer_->out_of_room(); }

 private:
  void WriteLines();

  std::optional<LogWriter> writer_;
  std::string replica_;
  bool mid_line_ = false;
  std::string waiting_lines_;
  absl::Duration lines_due_;
};

// For events: "3ms", "1.2s", "5m7s".
std::string RoughDuration(absl::Duration duration);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_ATTEMPT_LOG_H_
