#include "supervisor/metrics/events/event_reader.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <optional>
#include <utility>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl.h"
#include "os/files.h"

namespace kriger::supervisor {
namespace {

using google::protobuf::io::CodedInputStream;

constexpr int64_t kLengthBytes = 8;
constexpr int64_t kChecksumBytes = 4;
constexpr int64_t kHeaderBytes = kLengthBytes + kChecksumBytes;
constexpr int64_t kHeadBytes = 64;
constexpr int64_t kWindowBytes = int64_t{256} << 10;

constexpr std::array<uint32_t, 256> kCrcTable = [] {
  constexpr uint32_t kCastagnoli = 0x82f63b78;
  std::array<uint32_t, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    uint32_t crc = byte;
    for (int bit = 0; bit < 8; ++bit)
      crc = (crc >> 1) ^ (crc % 2 * kCastagnoli);
    table[byte] = crc;
  }
  return table;
}();

class Checksum {
 public:
  void Add(absl::string_view bytes) {
    for (const unsigned char byte : bytes) {
      crc_ = kCrcTable[(crc_ ^ byte) & 0xff] ^ (crc_ >> 8);
    }
  }
  uint32_t masked() const { return std::rotr(~crc_, 15) + 0xa282ead8; }

 private:
  uint32_t crc_ = ~uint32_t{0};
};

uint64_t LittleEndian(absl::string_view bytes) {
  uint64_t number = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    number |= uint64_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
  }
  return number;
}

std::string ReadAt(int file, int64_t offset, int64_t size) {
  std::string bytes(size, '\0');
  bytes.resize(std::max<ssize_t>(0, pread(file, bytes.data(), size, offset)));
  return bytes;
}

// Of the record that `bytes` starts with, if its header is sound.
std::optional<int> EventLength(absl::string_view bytes) {
  const absl::string_view length = bytes.substr(0, kLengthBytes);
  if (LittleEndian(length) > std::numeric_limits<int>::max() ||
      LittleEndian(bytes.substr(kLengthBytes, kChecksumBytes)) !=
          RecordChecksum(length)) {
    return std::nullopt;
  }
  return static_cast<int>(LittleEndian(length));
}

// These two take an event with its checksum, and give nothing if that is wrong.
std::optional<std::vector<Scalar>> ReadSmallEvent(absl::string_view bytes,
                                                  int length) {
  if (LittleEndian(bytes.substr(length, kChecksumBytes)) !=
      RecordChecksum(bytes.substr(0, length))) {
    return std::nullopt;
  }
  CodedInputStream event(reinterpret_cast<const uint8_t*>(bytes.data()),
                         length);
  return ReadScalars(event);
}

// TensorFlow 1 merges scalars into one event with images.
std::optional<std::vector<Scalar>> ReadLargeEvent(int file, int64_t offset,
                                                  int length) {
  lseek(file, offset, SEEK_SET);
  google::protobuf::io::FileInputStream stream(file);
  CodedInputStream event(&stream);
  event.PushLimit(length);
  std::vector<Scalar> scalars = ReadScalars(event);
  if (scalars.empty()) return scalars;
  Checksum checksum;
  for (int64_t done = 0; done < length; done += kWindowBytes) {
    checksum.Add(
        ReadAt(file, offset + done, std::min(kWindowBytes, length - done)));
  }
  const uint64_t stored =
      LittleEndian(ReadAt(file, offset + length, kChecksumBytes));
  return stored == checksum.masked() ? std::optional(scalars) : std::nullopt;
}

struct OpenFile {
  os::Descriptor descriptor;
  int64_t size = 0;
};

// It is opened for each reading: NFS shows another machine's writes only then.
std::optional<OpenFile> OpenRegular(const std::string& path) {
  absl::StatusOr<os::Descriptor> file = os::Open(path, O_RDONLY | O_NONBLOCK);
  struct stat info;
  if (!file.ok() || fstat(file->get(), &info) != 0 || !S_ISREG(info.st_mode)) {
    return std::nullopt;
  }
  return OpenFile{*std::move(file), info.st_size};
}

}  // namespace

uint32_t RecordChecksum(absl::string_view bytes) {
  Checksum checksum;
  checksum.Add(bytes);
  return checksum.masked();
}

void EventReader::SkipToEnd(const std::string& path) {
  if (const std::optional<OpenFile> file = OpenRegular(path)) {
    offset_ = file->size;
    head_ = ReadAt(file->descriptor.get(), 0, kHeadBytes);
  }
}

bool EventReader::ReadSome(const std::string& path,
                           std::vector<Scalar>& scalars) {
  const std::optional<OpenFile> file = OpenRegular(path);
  if (!file) return false;
  const int fd = file->descriptor.get();
  const std::string old_head = std::exchange(head_, ReadAt(fd, 0, kHeadBytes));
  if (file->size < offset_ || !head_.starts_with(old_head)) offset_ = 0;

  const int64_t start = offset_;
  const std::string window =
      ReadAt(fd, start, std::min(kWindowBytes, file->size - start));
  while (offset_ + kHeaderBytes <= start + std::ssize(window)) {
    absl::string_view rest = absl::string_view(window).substr(offset_ - start);
    const std::optional<int> length = EventLength(rest);
    if (!length) {
      ++offset_;
      continue;
    }
    const int64_t size = kHeaderBytes + *length + kChecksumBytes;
    if (offset_ + size > file->size) return false;
    const auto found =
        size <= std::ssize(rest)
            ? ReadSmallEvent(rest.substr(kHeaderBytes), *length)
            : ReadLargeEvent(fd, offset_ + kHeaderBytes, *length);
    if (found) scalars.insert(scalars.end(), found->begin(), found->end());
    // A record that was cut short may have the next one within its length.
    offset_ += found ? size : 1;
  }
  return offset_ > start && offset_ + kHeaderBytes <= file->size;
}

}  // namespace kriger::supervisor
