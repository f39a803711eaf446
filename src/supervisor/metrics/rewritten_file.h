#ifndef KRIGER_SUPERVISOR_METRICS_REWRITTEN_FILE_H_
#define KRIGER_SUPERVISOR_METRICS_REWRITTEN_FILE_H_

#include <sys/stat.h>

#include <csignal>
#include <string>
#include <vector>

#include "os/files.h"

namespace kriger::supervisor {

// Reads every version of a file that another process keeps truncating and
// rewriting, with no lock, faster than any reader can follow.
//
// The path names an empty file, the gate, on which we hold a lease: the kernel
// makes whoever opens it wait for us. We then copy the latest version into it,
// put a new gate at the path, and let go. So each opener finds what it expects
// in a file of its own, and no later one can truncate that before we read it.
//
// Where there are no leases (NFS), or once the writer has put its own file at
// the path, this reads whatever is there at each call.
class RewrittenFile {
 public:
  // Arrives when an opener waits for Read. Its default action is to do nothing.
  static constexpr int kSignal = SIGURG;

  // Nothing is at `path` yet.
  explicit RewrittenFile(std::string path);

  const std::string& path() const { return path_; }

  // The versions since the last call, oldest first. One may be repeated, or be
  // torn and come again whole.
  std::vector<std::string> Read();

 private:
  // Puts a new gate at the path; invalid if that is not possible.
  os::Descriptor InstallGate() const;
  bool GateIsInPlace() const;
  void Admit();

  std::string path_;
  os::Descriptor gate_;
  // Former gates that someone may still have open, oldest first.
  std::vector<os::Descriptor> opened_;
  std::string latest_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_METRICS_REWRITTEN_FILE_H_
