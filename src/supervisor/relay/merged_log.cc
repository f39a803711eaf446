#include "supervisor/relay/merged_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/status_macros.h"
#include "os/files.h"

namespace kriger::supervisor {
namespace {

// A missing file is empty.
absl::StatusOr<std::string> ReadIfThere(const std::string& path, int64_t offset,
                                        size_t limit) {
  absl::StatusOr<std::string> bytes = os::ReadFile(path, offset, limit);
  if (absl::IsNotFound(bytes.status())) return "";
  return bytes;
}

// An earlier attempt may have been cut off.
absl::Status EndLastLine(int log, const std::string& path) {
  const off_t size = lseek(log, 0, SEEK_END);
  char last = '\n';
  if (size <= 0 || pread(log, &last, 1, size - 1) != 1 || last == '\n') {
    return absl::OkStatus();
  }
  return os::WriteAll(log, "\n", path);
}

}  // namespace

absl::Status MergedLog::Load() {
  ASSIGN_OR_RETURN(const std::string stored,
                   ReadIfThere(marks_path_, 0, marks_.size() * sizeof(Mark)));
  for (size_t i = 0; i < stored.size() / sizeof(Mark); ++i) {
    Mark mark;
    std::memcpy(&mark, &stored[i * sizeof(Mark)], sizeof(Mark));
    if (mark.length > 0) {
      ASSIGN_OR_RETURN(const std::string written,
                       ReadIfThere(log_path_, mark.position, mark.length));
      const size_t common = std::min(written.size(), mark.start.size());
      const bool is_ours =
          std::memcmp(written.data(), mark.start.data(), common) == 0;
      mark = {.size = mark.size + (is_ours ? std::ssize(written) : 0)};
      ASSIGN_OR_RETURN(const os::Descriptor file,
                       os::Open(marks_path_, O_WRONLY));
      RETURN_IF_ERROR(Save(file.get(), static_cast<int>(i), mark));
    }
    marks_[i] = mark;
  }
  return absl::OkStatus();
}

absl::Status MergedLog::Append(int replica, int64_t offset,
                               absl::string_view bytes) {
  Mark& mark = marks_[replica];
  if (offset < 0 || offset > mark.size ||
      mark.size - offset >= std::ssize(bytes)) {
    return absl::OkStatus();
  }
  bytes.remove_prefix(mark.size - offset);
  if (mark.size == 0) {
    RETURN_IF_ERROR(os::MakeDirectories(os::ParentPath(log_path_)));
  }
  ASSIGN_OR_RETURN(const os::Descriptor marks,
                   os::Open(marks_path_, O_WRONLY | O_CREAT));
  ASSIGN_OR_RETURN(const os::Descriptor log,
                   os::Open(log_path_, O_RDWR | O_CREAT | O_APPEND, 0666));
  if (std::ranges::all_of(marks_, [](const Mark& m) { return m.size == 0; })) {
    RETURN_IF_ERROR(EndLastLine(log.get(), log_path_));
  }
  Mark intent{.size = mark.size,
              .position = lseek(log.get(), 0, SEEK_END),
              .length = std::ssize(bytes)};
  bytes.copy(intent.start.data(), intent.start.size());
  RETURN_IF_ERROR(Save(marks.get(), replica, intent));
  const ssize_t count = write(log.get(), bytes.data(), bytes.size());
  absl::Status status =
      count < 0 ? os::ErrnoError("write", log_path_) : absl::OkStatus();
  mark.size += std::max<ssize_t>(count, 0);
  status.Update(Save(marks.get(), replica, mark));
  return status;
}

absl::Status MergedLog::Save(int file, int replica, const Mark& mark) const {
  const auto offset = static_cast<off_t>(replica * sizeof(Mark));
  if (pwrite(file, &mark, sizeof(Mark), offset) != sizeof(Mark)) {
    return os::ErrnoError("write", marks_path_);
  }
  return absl::OkStatus();
}

}  // namespace kriger::supervisor
