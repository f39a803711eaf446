#include "supervisor/log_writer.h"

#include <unistd.h>

#include <cerrno>

#include "absl/strings/str_cat.h"

namespace kriger::supervisor {

void LogWriter::Append(absl::string_view output) {
  held_.append(output.data(), output.size());
  if (written_ < limits_.head_bytes) WriteHeld();
  // Trimming only at twice the size keeps the copying linear.
  if (held_.size() > 2 * limits_.tail_bytes) KeepLast(limits_.tail_bytes);
}

void LogWriter::Tick(absl::Duration now) {
  if (written_ < limits_.head_bytes) {
    WriteHeld();
    next_excerpt_ = now + limits_.excerpt_interval;
  } else if (now >= next_excerpt_ &&
             written_ < limits_.head_bytes + limits_.all_excerpts_bytes) {
    KeepLast(limits_.excerpt_bytes);
    WriteHeld();
    next_excerpt_ = now + limits_.excerpt_interval;
  }
}

void LogWriter::Finish() {
  KeepLast(limits_.tail_bytes);
  WriteHeld();
}

void LogWriter::KeepLast(size_t bytes) {
  if (held_.size() <= bytes) return;
  left_out_ += held_.size() - bytes;
  held_.erase(0, held_.size() - bytes);
}

void LogWriter::WriteHeld() {
  if (left_out_ > 0) {
    const std::string notice =
        absl::StrCat("\n[kriger: ", left_out_, " bytes of output left out]\n");
    if (Write(notice) == 0) return;
    left_out_ = 0;
  }
  held_.erase(0, Write(held_));
}

size_t LogWriter::Write(absl::string_view bytes) {
  size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t count =
        write(file_.get(), bytes.data() + done, bytes.size() - done);
    out_of_room_ = count < 0 && (errno == ENOSPC || errno == EDQUOT);
    if (count <= 0) break;
    done += count;
    syncer_.NoteWrite();
  }
  written_ += done;
  return done;
}

}  // namespace kriger::supervisor
