// The whole interface of a supervisor: the files in its attempt's folder.
//
//   launch     the Launch, written before the supervisor starts
//   claim      a symbolic link that names the one supervisor of the attempt
//   claim-N    the same for replica N, where each has a supervisor
//   stop-MS    a StopOrder with a delay of MS milliseconds
//   notes/     small files that are replaced whole, and relayed both ways where
//              the folder is not shared; each has one writer
//   journal    see journal.h
//   outcome    the Exit that stands if the supervisor dies during the upload
//   metrics/   the files that the trial reports through
//   bin/       the trial's `kriger` program, where none may be installed
//   replicas/  for each replica N other than the chief, a folder N with the
//              same, whose reports nobody reads. Where supervisors share this
//              folder, it also has that replica's journal and log, and each
//              supervisor's folder, even the chief's, has its Presence
//
// The claim and the orders have no contents, so they are atomic even over NFS,
// and most file systems take them when full.

#ifndef KRIGER_SUPERVISOR_ATTEMPT_FOLDER_H_
#define KRIGER_SUPERVISOR_ATTEMPT_FOLDER_H_

#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "kriger/internal/attempt.pb.h"
#include "os/process_table.h"

namespace kriger::supervisor {

// Holds the attempt's id in the environment of all its processes.
inline constexpr char kMarkerVariable[] = "KRIGER_ATTEMPT_ID";

inline constexpr char kJournalName[] = "journal";

// The note with the server's answer to the latest report of the launch's
// answered metric: its request id, a space, and "stop" or "go".
inline constexpr char kAnswerNote[] = "answer";
// The note that a worker rewrites whenever it has renewed the attempt's lease.
inline constexpr char kLeaseNote[] = "lease";

// Carries a stop order that cannot be written; its value is the delay in
// milliseconds.
inline int StopSignal() { return SIGRTMIN; }

struct Claim {
  // The supervisor, which also leads its session if it was detached.
  os::ProcessId process;
  std::string boot_id;

  static Claim OfThisProcess();
};

class AttemptFolder {
 public:
  explicit AttemptFolder(std::string path) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }
  std::string launch_file() const { return path_ + "/launch"; }
  std::string journal() const { return path_ + "/" + kJournalName; }
  std::string outcome() const { return path_ + "/outcome"; }
  std::string metrics() const { return path_ + "/metrics"; }
  std::string replicas() const { return path_ + "/replicas"; }
  std::string replica(int number) const {
    return replicas() + "/" + std::to_string(number);
  }
  std::string replica_log(int number) const { return replica(number) + "/log"; }
  std::string notes() const { return path_ + "/notes"; }
  std::string note(const std::string& name) const {
    return notes() + "/" + name;
  }

  // Makes the folder too. Both are private.
  absl::Status WriteLaunch(const internal::Launch& launch) const;
  absl::StatusOr<internal::Launch> ReadLaunch() const;

  // ALREADY_EXISTS for all but the first caller.
  absl::Status TakeClaim(const Claim& claim, int replica = 0) const;
  // Nothing if the attempt is unclaimed.
  absl::StatusOr<std::optional<Claim>> ReadClaim(int replica = 0) const;

  absl::Status OrderStop(absl::Duration delay) const;
  // The orders' delays. Each counts from when it is first seen, so that no two
  // machines' clocks are compared.
  std::vector<absl::Duration> StopOrders() const;

  // A name has small letters, digits and hyphens.
  absl::Status WriteNote(const std::string& name,
                         const std::string& contents) const;
  // By name.
  std::map<std::string, std::string> ReadNotes() const;

  absl::Status Remove() const;

 private:
  std::string claim_file(int replica) const {
    return path_ + "/claim" +
           (replica > 0 ? "-" + std::to_string(replica) : "");
  }

  std::string path_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_ATTEMPT_FOLDER_H_
