#include "supervisor/metrics/rewritten_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace kriger::supervisor {
namespace {

// Of a longer file, the end is read.
constexpr off_t kMaxBytes = off_t{4} << 20;
constexpr size_t kMaxOpened = 64;

// The kernel grants this only if nobody else has the file open.
bool TakeLease(const os::Descriptor& file) {
  return fcntl(file.get(), F_SETSIG, RewrittenFile::kSignal) == 0 &&
         fcntl(file.get(), F_SETLEASE, F_WRLCK) == 0;
}

std::string Contents(const os::Descriptor& file) {
  struct stat info;
  if (fstat(file.get(), &info) != 0) return "";
  const off_t size = std::min(info.st_size, kMaxBytes);
  std::string contents(size, '\0');
  const ssize_t count =
      pread(file.get(), contents.data(), size, info.st_size - size);
  contents.resize(std::max<ssize_t>(count, 0));
  return contents;
}

}  // namespace

RewrittenFile::RewrittenFile(std::string path)
    : path_(std::move(path)), gate_(InstallGate()) {}

os::Descriptor RewrittenFile::InstallGate() const {
  const std::string draft = path_ + ".next";
  absl::StatusOr<os::Descriptor> gate =
      os::Open(draft, O_RDWR | O_CREAT | O_EXCL);
  if (gate.ok() && TakeLease(*gate) &&
      std::rename(draft.c_str(), path_.c_str()) == 0) {
    return *std::move(gate);
  }
  unlink(draft.c_str());
  return {};
}

bool RewrittenFile::GateIsInPlace() const {
  struct stat info;
  return fstat(gate_.get(), &info) == 0 && info.st_nlink > 0;
}

void RewrittenFile::Admit() {
  // On a full disk the opener's own write will fail too, and tell it.
  os::WriteAll(gate_.get(), latest_, path_).IgnoreError();
  opened_.push_back(std::exchange(gate_, InstallGate()));
  fcntl(opened_.back().get(), F_SETLEASE, F_UNLCK);
}

std::vector<std::string> RewrittenFile::Read() {
  if (!GateIsInPlace()) gate_.Close();
  // Asked first, so that all that this opener wrote before is read below.
  const bool awaited =
      gate_.valid() && fcntl(gate_.get(), F_GETLEASE) != F_WRLCK;

  std::vector<std::string> versions;
  const auto add = [&](std::string contents) {
    if (contents.empty() || contents == latest_) return;
    latest_ = contents;
    versions.push_back(std::move(contents));
  };
  for (os::Descriptor& file : opened_) {
    const bool finished = TakeLease(file);
    add(Contents(file));
    if (finished) file.Close();
  }
  if (opened_.size() > kMaxOpened) opened_.front().Close();
  std::erase_if(opened_, [](const auto& file) { return !file.valid(); });

  if (awaited) {
    Admit();
  } else if (!gate_.valid()) {
    if (const auto file = os::Open(path_, O_RDONLY | O_NONBLOCK); file.ok()) {
      add(Contents(*file));
    }
  }
  return versions;
}

}  // namespace kriger::supervisor
