#include "job/planning/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <filesystem>
#include <memory>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/files.h"
#include "re2/re2.h"

namespace kriger::job {
namespace {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

// Far beyond any code, and far below what a small archive can unpack to.
constexpr int64_t kMaxUnpackedGibibytes = 4;
constexpr int64_t kMaxEntries = 500'000;

absl::Status Failure(archive* handle) {
  const char* cause = archive_error_string(handle);
  return {archive_errno(handle) == ENOSPC ? absl::StatusCode::kResourceExhausted
                                          : absl::StatusCode::kInvalidArgument,
          ToUtf8(cause != nullptr ? cause : "it is damaged")};
}

absl::StatusOr<std::string> PlaceOf(const char* name, const std::string& root) {
  if (name == nullptr) {
    return absl::InvalidArgumentError("an entry's name cannot be read");
  }
  const std::filesystem::path path(name);
  if (path.is_absolute() || std::count(path.begin(), path.end(), "..") > 0) {
    return absl::InvalidArgumentError(absl::StrCat(
        "its entry ", Abbreviate(name, 200), " lies outside the archive"));
  }
  return absl::StrCat(root, "/", name);
}

absl::Status Extract(archive* reader, archive_entry* entry, archive* writer,
                     const std::string& root) {
  ASSIGN_OR_RETURN(const std::string path,
                   PlaceOf(archive_entry_pathname(entry), root));
  archive_entry_copy_pathname(entry, path.c_str());
  const mode_t type = archive_entry_filetype(entry);
  if (const char* original = archive_entry_hardlink(entry)) {
    ASSIGN_OR_RETURN(const std::string target, PlaceOf(original, root));
    archive_entry_copy_hardlink(entry, target.c_str());
  } else if (type != AE_IFREG && type != AE_IFDIR && type != AE_IFLNK) {
    return absl::OkStatus();
  }
  // Whatever the archive says, the owner can read and delete the result.
  archive_entry_set_perm(entry, (archive_entry_perm(entry) & 0777) |
                                    (type == AE_IFDIR ? 0700 : 0600));
  // A warning here means a short write or a wrong checksum.
  return archive_read_extract2(reader, entry, writer) == ARCHIVE_OK
             ? absl::OkStatus()
             : Failure(reader);
}

absl::Status ForEachEntry(
    const Submitter& submitter, const std::string& path,
    absl::FunctionRef<absl::Status(archive*, archive_entry*)> visit) {
  const Archive reader(archive_read_new(), archive_read_free);
  archive_read_support_filter_all(reader.get());
  archive_read_support_format_tar(reader.get());
  archive_read_support_format_zip(reader.get());
  if (archive_read_open_filename(reader.get(), path.c_str(), 65536) !=
      ARCHIVE_OK) {
    return Failure(reader.get());
  }
  while (true) {
    RETURN_IF_ERROR(submitter.check_interrupt());
    archive_entry* entry = nullptr;
    const int result = archive_read_next_header(reader.get(), &entry);
    if (result == ARCHIVE_EOF) return absl::OkStatus();
    if (result != ARCHIVE_OK && result != ARCHIVE_WARN) {
      return Failure(reader.get());
    }
    RETURN_IF_ERROR(visit(reader.get(), entry));
  }
}

// Counts until it has passed `limit`. No more than a stated size is ever
// written, but a zip's entry need not state one.
int64_t UnpackedSize(archive* reader, archive_entry* entry, int64_t limit) {
  if (archive_entry_size_is_set(entry) != 0) {
    return std::clamp<int64_t>(archive_entry_size(entry), 0, limit + 1);
  }
  const void* block = nullptr;
  size_t size = 0;
  la_int64_t offset = 0;
  int64_t total = 0;
  while (total <= limit && archive_read_data_block(reader, &block, &size,
                                                   &offset) == ARCHIVE_OK) {
    total += static_cast<int64_t>(size);
  }
  return total;
}

// A pass of its own, so that a refused archive has written nothing.
absl::Status CheckExtent(const Submitter& submitter, const std::string& path) {
  int64_t room = kMaxUnpackedGibibytes << 30;
  int64_t entries = 0;
  return ForEachEntry(
      submitter, path, [&](archive* reader, archive_entry* entry) {
        room -= UnpackedSize(reader, entry, room);
        if (room >= 0 && ++entries <= kMaxEntries) return absl::OkStatus();
        return absl::InvalidArgumentError(
            absl::StrCat("it holds more than ",
                         room < 0 ? absl::StrCat(kMaxUnpackedGibibytes, " GiB")
                                  : absl::StrCat(kMaxEntries, " entries"),
                         ", the limit for code; name data in job.inputs"));
      });
}

absl::Status ExtractAll(const Submitter& submitter, const std::string& path,
                        const std::string& root) {
  RETURN_IF_ERROR(CheckExtent(submitter, path));
  const Archive writer(archive_write_disk_new(), archive_write_free);
  archive_write_disk_set_options(
      writer.get(), ARCHIVE_EXTRACT_SECURE_SYMLINKS |
                        ARCHIVE_EXTRACT_SECURE_NODOTDOT | ARCHIVE_EXTRACT_TIME);
  return ForEachEntry(submitter, path,
                      [&](archive* reader, archive_entry* entry) {
                        return Extract(reader, entry, writer.get(), root);
                      });
}

}  // namespace

bool IsArchiveName(const std::string& path) {
  static constexpr LazyRE2 kSuffix = {
      R"((?i)\.(zip|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz|zst))$)"};
  return RE2::PartialMatch(path, *kSuffix);
}

absl::Status Unpack(const Submitter& submitter, const std::string& path,
                    const std::string& folder) {
  RETURN_IF_ERROR(os::MakeDirectories(folder));
  // libarchive refuses to write through any link, also one above the folder.
  std::error_code error;
  const std::string root = std::filesystem::canonical(folder, error);
  if (error) return os::ErrnoError("enter the folder", folder);
  // It converts names to the thread's character set, which is ASCII by default.
  const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  const absl::Cleanup restore = [&] {
    uselocale(before);
    if (utf8 != nullptr) freelocale(utf8);
  };
  return About("cannot unpack " + path, ExtractAll(submitter, path, root));
}

}  // namespace kriger::job
