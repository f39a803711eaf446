// Conversions between Abseil's times and protobuf's. They are templates so that
// this module need not link protobuf.

#ifndef KRIGER_BASE_PROTO_TIME_H_
#define KRIGER_BASE_PROTO_TIME_H_

#include <cstdint>

#include "absl/time/time.h"

namespace kriger {

// From a google.protobuf.Duration.
template <typename Proto>
absl::Duration ToDuration(const Proto& duration) {
  return absl::Seconds(duration.seconds()) +
         absl::Nanoseconds(duration.nanos());
}

// From a google.protobuf.Timestamp.
template <typename Proto>
absl::Time ToTime(const Proto& timestamp) {
  return absl::UnixEpoch() + ToDuration(timestamp);
}

template <typename Proto>
void SetDuration(absl::Duration duration, Proto* proto) {
  proto->set_seconds(absl::IDivDuration(duration, absl::Seconds(1), &duration));
  proto->set_nanos(static_cast<int32_t>(absl::ToInt64Nanoseconds(duration)));
}

template <typename Proto>
void SetTime(absl::Time time, Proto* proto) {
  SetDuration(time - absl::UnixEpoch(), proto);
}

}  // namespace kriger

#endif  // KRIGER_BASE_PROTO_TIME_H_
