#include "supervisor/relay/ledger.h"

#include <fcntl.h>
#include <unistd.h>

#include <utility>

#include "base/status_macros.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/util/delimited_message_util.h"
#include "os/files.h"

namespace kriger::supervisor {

namespace io = google::protobuf::io;
namespace util = google::protobuf::util;
using internal::FileEntry;

Ledger::Ledger(std::string path) : path_(std::move(path)) {
  const std::string bytes = os::ReadFile(path_).value_or("");
  io::ArrayInputStream stream(bytes.data(), static_cast<int>(bytes.size()));
  for (FileEntry entry;
       util::ParseDelimitedFromZeroCopyStream(&entry, &stream, nullptr);
       entry.Clear()) {
    Apply(entry);
    size_ = stream.ByteCount();
  }
}

bool Ledger::Has(const FileEntry& entry) const {
  const auto found = entries_.find(entry.path());
  return found != entries_.end() &&
         found->second.SerializeAsString() == entry.SerializeAsString();
}

absl::Status Ledger::Record(const std::vector<FileEntry>& entries) {
  std::string bytes;
  for (const FileEntry& entry : entries) {
    Apply(entry);
    io::StringOutputStream stream(&bytes);
    util::SerializeDelimitedToZeroCopyStream(entry, &stream);
  }
  ASSIGN_OR_RETURN(const os::Descriptor file,
                   os::Open(path_, O_WRONLY | O_CREAT | O_APPEND));
  if (ftruncate(file.get(), size_) != 0) return os::ErrnoError("write", path_);
  RETURN_IF_ERROR(os::WriteAll(file.get(), bytes, path_));
  size_ += std::ssize(bytes);
  return absl::OkStatus();
}

void Ledger::Apply(const FileEntry& entry) {
  ++version_;
  if (entry.kind() == FileEntry::ABSENT) {
    entries_.erase(entry.path());
  } else {
    entries_[entry.path()] = entry;
  }
}

}  // namespace kriger::supervisor
