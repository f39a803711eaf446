// An event file is a row of records
//
//   length (8 bytes) | its checksum (4) | Event | its checksum (4)
//
// with little-endian numbers.

#ifndef KRIGER_SUPERVISOR_METRICS_EVENTS_EVENT_READER_H_
#define KRIGER_SUPERVISOR_METRICS_EVENTS_EVENT_READER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "supervisor/metrics/events/event_scalars.h"

namespace kriger::supervisor {

// The format's masked CRC-32C.
uint32_t RecordChecksum(absl::string_view bytes);

// Follows one event file as it grows, in bounded memory. It waits for a torn
// record at the end, and searches past any other damage.
class EventReader {
 public:
  // Takes what the file holds now as read.
  void SkipToEnd(const std::string& path);

  // Adds the scalars of some more records, and returns whether to call again.
  bool ReadSome(const std::string& path, std::vector<Scalar>& scalars);

 private:
  int64_t offset_ = 0;
  // The file's first bytes, which change when it is written anew.
  std::string head_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_METRICS_EVENTS_EVENT_READER_H_
