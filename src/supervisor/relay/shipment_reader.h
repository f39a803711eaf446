#ifndef KRIGER_SUPERVISOR_RELAY_SHIPMENT_READER_H_
#define KRIGER_SUPERVISOR_RELAY_SHIPMENT_READER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kriger/internal/relay.pb.h"

namespace kriger::supervisor {

// Hands out a shipment in portions, as it was when it was listed.
class ShipmentReader {
 public:
  // A writable shipment that does not exist is an empty folder.
  static absl::StatusOr<ShipmentReader> List(
      const internal::Shipment& shipment);

  // Sets the reply's `files` and `is_last_of_shipment`.
  absl::Status Read(const internal::ShipmentCursor& cursor,
                    internal::RelayReply& reply) const;

 private:
  absl::Status ReadFile(int64_t max_bytes, internal::FilePiece& piece) const;

  std::string source_;
  // By path.
  std::vector<internal::FileEntry> entries_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_SHIPMENT_READER_H_
