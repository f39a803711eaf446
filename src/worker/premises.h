#ifndef KRIGER_WORKER_PREMISES_H_
#define KRIGER_WORKER_PREMISES_H_

#include <string>

#include "absl/status/statusor.h"
#include "os/files.h"

namespace kriger::worker {

// A worker's folder, which it has to itself. It is laid out as os/site.h says.
class Premises {
 public:
  // Makes and locks it. `path` is absolute.
  static absl::StatusOr<Premises> Open(const std::string& path);

  const std::string& path() const { return path_; }
  std::string attempts() const;
  std::string work() const;

  // As in internal::Worker.
  const std::string& worker_id() const { return worker_id_; }

  // The kriger-supervisor beside this program, or else a link of that name to
  // this program.
  const std::string& supervisor() const { return supervisor_; }

  // A name of the folder that needs no quoting, since it takes the place of
  // os::kSiteRoot in scripts and JSON too. It may be a link in /tmp, which is
  // made again if it has been cleaned away.
  absl::StatusOr<std::string> PlainPath() const;

 private:
  absl::Status Lock();
  absl::Status Identify();
  absl::Status FindSupervisor();

  std::string path_;
  os::Descriptor lock_;
  std::string worker_id_;
  std::string supervisor_;
};

}  // namespace kriger::worker

#endif  // KRIGER_WORKER_PREMISES_H_
