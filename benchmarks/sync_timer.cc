// Preloaded into a server, this adds the time of each of its syncs to a counter
// of nanoseconds in the file $SYNC_TIMER_FILE. The syncs themselves are real.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdlib>

namespace {

int64_t* MapCounter() {
  const char* path = std::getenv("SYNC_TIMER_FILE");
  const int file = path == nullptr ? -1 : open(path, O_RDWR | O_CLOEXEC);
  void* counter = mmap(nullptr, sizeof(int64_t), PROT_READ | PROT_WRITE,
                       MAP_SHARED, file, 0);
  if (counter == MAP_FAILED) std::abort();
  close(file);
  return static_cast<int64_t*>(counter);
}

int TimeSync(int system_call, int file) {
  static int64_t* const counter = MapCounter();
  const auto start = std::chrono::steady_clock::now();
  const auto result = static_cast<int>(syscall(system_call, file));
  const std::chrono::nanoseconds taken =
      std::chrono::steady_clock::now() - start;
  std::atomic_ref(*counter) += taken.count();
  return result;
}

}  // namespace

extern "C" int fsync(int fd) { return TimeSync(SYS_fsync, fd); }
extern "C" int fdatasync(int fildes) { return TimeSync(SYS_fdatasync, fildes); }
