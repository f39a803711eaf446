#ifndef KRIGER_SUPERVISOR_RELAY_TREE_WRITER_H_
#define KRIGER_SUPERVISOR_RELAY_TREE_WRITER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "kriger/internal/relay.pb.h"

namespace kriger::supervisor {

using FilePieces = google::protobuf::RepeatedPtrField<internal::FilePiece>;

struct Stored {
  // How many pieces have settled their entries, and how much of the next entry
  // is there.
  int files = 0;
  int64_t bytes = 0;
  // Why some of the settled ones can never be stored.
  std::vector<std::string> refusals;
  // What has kept it from going on.
  absl::Status trouble;
};

// Stores pieces in the folder `root`, in order, until one leaves its file
// unfinished. A file appears whole, and nothing is written through a link or
// outside the folder. It keeps no state but a draft for each `sender`, so
// pieces may be repeated. Only one thread may write a folder at a time.
Stored StorePieces(const std::string& root, int sender,
                   const FilePieces& pieces);

void RemoveDrafts(const std::string& root);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_TREE_WRITER_H_
