#include "supervisor/attempt_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "os/clock.h"
#include "os/event_line.h"

namespace kriger::supervisor {
namespace {

constexpr absl::Duration kLineWait = absl::Seconds(1);
constexpr size_t kMaxWaitingBytes = size_t{64} << 10;

}  // namespace

absl::Status AttemptLog::Open(const std::string& path,
                              const std::string& replica) {
  replica_ = replica;
  RETURN_IF_ERROR(os::MakeDirectories(os::ParentPath(path)));
  ASSIGN_OR_RETURN(os::Descriptor file,
                   os::Open(path, O_RDWR | O_CREAT | O_APPEND, 0666));
  // An earlier attempt may have been cut off.
  const off_t size = lseek(file.get(), 0, SEEK_END);
  char last = '\n';
  mid_line_ =
      size > 0 && pread(file.get(), &last, 1, size - 1) == 1 && last != '\n';
  writer_.emplace(std::move(file));
  return absl::OkStatus();
}

void AttemptLog::Append(absl::string_view output) {
  if (!writer_ || output.empty()) return;
  writer_->Append(output);
  mid_line_ = output.back() != '\n';
  if (!mid_line_) WriteLines();
}

void AttemptLog::AppendLine(absl::string_view line) {
  if (waiting_lines_.empty()) lines_due_ = os::Uptime() + kLineWait;
  absl::StrAppend(&waiting_lines_, line, "\n");
  if (!mid_line_ || waiting_lines_.size() > kMaxWaitingBytes) WriteLines();
}

void AttemptLog::Event(absl::string_view text) {
  waiting_lines_ += absl::StartsWith(text, replica_)
                        ? os::EventLine(text)
                        : os::EventLine(absl::StrCat(replica_, ": ", text));
  Flush();
}

void AttemptLog::Tick(absl::Duration now) {
  if (now >= lines_due_) WriteLines();
  if (writer_) writer_->Tick(now);
}

void AttemptLog::Flush() {
  WriteLines();
  if (writer_) writer_->Finish();
}

void AttemptLog::SyncIfDue(absl::Duration now) {
  if (writer_) writer_->syncer().Tick(now);
}

void AttemptLog::CatchUp() {
  if (writer_) writer_->syncer().CatchUp();
}

void AttemptLog::WriteLines() {
  if (!writer_ || waiting_lines_.empty()) return;
  if (std::exchange(mid_line_, false)) waiting_lines_.insert(0, "\n");
  writer_->Append(std::exchange(waiting_lines_, ""));
}

std::string RoughDuration(absl::Duration duration) {
  absl::Duration unit = absl::Seconds(1);
  if (duration < absl::Minutes(1)) unit = absl::Milliseconds(100);
  if (duration < absl::Seconds(1)) unit = absl::Milliseconds(1);
  return absl::FormatDuration(absl::Ceil(duration, unit));
}

}  // namespace kriger::supervisor
