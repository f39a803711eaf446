#ifndef KRIGER_SUPERVISOR_RELAY_BATCH_STORE_H_
#define KRIGER_SUPERVISOR_RELAY_BATCH_STORE_H_

#include <string>
#include <utility>

#include "kriger/internal/relay.pb.h"
#include "supervisor/relay/tree_writer.h"

namespace kriger::supervisor {

// Keeps a batch's files aside until it has them all, and then puts them in the
// trial's folder, even across a crash. A checkpoint is often several files, and
// half of one would break the next attempt where an older one would not.
class BatchStore {
 public:
  // It notes each replica's latest batch in the folder `marks`.
  BatchStore(std::string root, std::string marks)
      : root_(std::move(root)), marks_(std::move(marks)) {}

  // For a request with a batch. It may be repeated.
  Stored Store(const internal::RelayRequest& request) const;

  // Puts the whole batches in place, and removes the others.
  void Close() const;

 private:
  // Holds REPLICA-BATCH while that arrives, and then REPLICA.whole.
  std::string Aside() const;
  void PutInPlace(const std::string& whole, Stored& stored) const;

  const std::string root_;
  const std::string marks_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_BATCH_STORE_H_
