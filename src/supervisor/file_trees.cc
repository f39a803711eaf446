#include "supervisor/file_trees.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <system_error>

#include "base/status_macros.h"
#include "os/folder.h"

namespace kriger::supervisor {
namespace {

namespace fs = std::filesystem;

constexpr size_t kChunkBytes = size_t{1} << 20;

bool IsFolder(const std::optional<struct stat>& info) {
  return info && S_ISDIR(info->st_mode);
}

std::string LinkText(const std::string& path) {
  std::error_code ignored;
  return fs::read_symlink(path, ignored);
}

absl::Status CopyBytes(int from, int to, off_t size, const std::string& path) {
  if (size == 0 || ioctl(to, FICLONE, from) == 0) return absl::OkStatus();
  for (ssize_t count = 0; size > 0; size -= count) {
    count = copy_file_range(from, nullptr, to, nullptr, size, 0);
    if (count <= 0) break;
  }
  // Not every pair of file systems can do that. A real fault comes up again.
  std::string buffer(size > 0 ? kChunkBytes : 0, '\0');
  while (size > 0) {
    const ssize_t count = read(from, buffer.data(), buffer.size());
    if (count < 0) return os::ErrnoError("read the source of", path);
    if (count == 0) break;
    RETURN_IF_ERROR(
        os::WriteAll(to, {buffer.data(), static_cast<size_t>(count)}, path));
  }
  return absl::OkStatus();
}

absl::Status CopyFile(const std::string& from, const struct stat& info,
                      const std::string& to) {
  ASSIGN_OR_RETURN(const os::Descriptor source, os::Open(from, O_RDONLY));
  ASSIGN_OR_RETURN(const os::Descriptor copy,
                   os::Open(to, O_WRONLY | O_CREAT | O_EXCL));
  absl::Status status = CopyBytes(source.get(), copy.get(), info.st_size, to);
  if (!status.ok()) unlink(to.c_str());
  // Some file systems have no modes or times.
  fchmod(copy.get(), (info.st_mode & ACCESSPERMS) | S_IRUSR | S_IWUSR);
  const std::array<timespec, 2> times = {info.st_atim, info.st_mtim};
  futimens(copy.get(), times.data());
  return status;
}

// Nothing is at `to`, and `from` is no folder.
absl::Status CopyLeaf(const std::string& from, const struct stat& info,
                      const std::string& to) {
  if (S_ISREG(info.st_mode)) return CopyFile(from, info, to);
  if (S_ISLNK(info.st_mode) &&
      symlink(LinkText(from).c_str(), to.c_str()) != 0) {
    return os::ErrnoError("make the link", to);
  }
  return absl::OkStatus();
}

absl::Status TransferEntry(const Transfer& transfer, const std::string& from,
                           const std::string& to);

absl::Status TransferContents(const Transfer& transfer, const std::string& from,
                              const std::string& to) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, NamesIn(from));
  absl::Status status;
  for (const std::string& name : names) {
    const std::string source = fs::path(from) / name;
    if (transfer.skips && transfer.skips(source)) continue;
    // One bad file does not keep the others from arriving.
    status.Update(TransferEntry(transfer, source, fs::path(to) / name));
    if (absl::IsResourceExhausted(status)) break;
  }
  return status;
}

absl::Status TransferEntry(const Transfer& transfer, const std::string& from,
                           const std::string& to) {
  const std::optional<struct stat> info = Inspect(from);
  if (!info) return os::ErrnoError("read", from);
  const std::optional<struct stat> existing = Inspect(to);
  const bool merges = IsFolder(info) && IsFolder(existing);
  if (existing && !merges) {
    const bool is_protected = transfer.protects && transfer.protects(to) &&
                              !HaveSameContents(from, to);
    RETURN_IF_ERROR(is_protected ? SetAside(to) : ForceRemove(to));
  }
  const bool moves = transfer.mode == Transfer::Mode::kMove;
  const bool is_whole = !IsFolder(info) || (!merges && !transfer.skips);
  if (moves && is_whole && std::rename(from.c_str(), to.c_str()) == 0) {
    return absl::OkStatus();
  }
  if (IsFolder(info)) {
    const mode_t mode = (info->st_mode & ACCESSPERMS) | S_IRWXU;
    RETURN_IF_ERROR(os::MakeDirectories(to, mode));
    if (!merges) chmod(to.c_str(), mode);
    if (moves) chmod(from.c_str(), mode);
    RETURN_IF_ERROR(TransferContents(transfer, from, to));
  } else {
    RETURN_IF_ERROR(CopyLeaf(from, *info, to));
  }
  if (transfer.on_copy) transfer.on_copy(to);
  // A folder stays if something in it was skipped.
  if (moves) std::remove(from.c_str());
  return absl::OkStatus();
}

void UnlockFolders(const std::string& path) {
  if (!IsFolder(Inspect(path))) return;
  chmod(path.c_str(), S_IRWXU);
  for (const std::string& name : os::ListFolder(path)) {
    UnlockFolders(fs::path(path) / name);
  }
}

}  // namespace

std::optional<struct stat> Inspect(const std::string& path) {
  struct stat info;
  if (lstat(path.c_str(), &info) != 0) return std::nullopt;
  return info;
}

absl::Time FileTimeNow() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return absl::TimeFromTimespec(now);
}

absl::StatusOr<std::vector<std::string>> NamesIn(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  errno = error.value();
  if (error) return os::ErrnoError("list", folder);
  return names;
}

bool HaveSameContents(const std::string& a, const std::string& b) {
  const std::optional<struct stat> first = Inspect(a);
  const std::optional<struct stat> second = Inspect(b);
  if (!first || !second || first->st_size != second->st_size) return false;
  if (S_ISLNK(first->st_mode)) return LinkText(a) == LinkText(b);
  if (!S_ISREG(first->st_mode) || !S_ISREG(second->st_mode)) return false;
  for (off_t at = 0; at < first->st_size; at += kChunkBytes) {
    const absl::StatusOr<std::string> chunk = os::ReadFile(a, at, kChunkBytes);
    if (!chunk.ok() || chunk != os::ReadFile(b, at, kChunkBytes)) return false;
  }
  return true;
}

absl::Status SetAside(const std::string& path) {
  std::string place = path + "~";
  while (Inspect(place)) place += '~';
  if (std::rename(path.c_str(), place.c_str()) == 0) return absl::OkStatus();
  return os::ErrnoError("rename", path);
}

absl::Status ForceRemove(const std::string& path) {
  if (os::RemoveTree(path).ok()) return absl::OkStatus();
  UnlockFolders(path);
  return os::RemoveTree(path);
}

absl::Status WriteFile(const internal::File& file, const std::string& path,
                       os::Durability durability) {
  RETURN_IF_ERROR(os::MakeDirectories(os::ParentPath(path)));
  RETURN_IF_ERROR(os::ReplaceFile(path, file.content(), durability));
  if (file.executable() && chmod(path.c_str(), S_IRWXU) != 0) {
    return os::ErrnoError("set the mode of", path);
  }
  return absl::OkStatus();
}

absl::Status Transfer::Run(const std::string& from,
                           const std::string& to) const {
  RETURN_IF_ERROR(os::MakeDirectories(to));
  return TransferContents(*this, from, to);
}

}  // namespace kriger::supervisor
