// What it takes for two hosts to see each other's writes.

#ifndef KRIGER_SUPERVISOR_NETWORK_FILES_H_
#define KRIGER_SUPERVISOR_NETWORK_FILES_H_

#include <string>

#include "absl/time/time.h"

namespace kriger::supervisor {

// Makes an NFS client forget which names it believes the folder to have.
void Refresh(const std::string& folder);

// Sends what is written to an open file on to the file server, where a client
// would hold it for half a minute. On other file systems it does nothing.
class Syncer {
 public:
  Syncer() = default;
  // `fd` must outlive it.
  explicit Syncer(int fd);

  void NoteWrite() { is_behind_ = is_needed_; }

  // Syncs at once after a quiet spell, and otherwise about twice a second.
  void Tick(absl::Duration now);

  // Syncs now, if anything is waiting.
  void CatchUp();

 private:
  int fd_ = -1;
  bool is_needed_ = false;
  bool is_behind_ = false;
  absl::Duration next_sync_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_NETWORK_FILES_H_
