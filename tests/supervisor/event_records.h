// Writes the parts of TensorBoard event files.

#ifndef KRIGER_TESTS_SUPERVISOR_EVENT_RECORDS_H_
#define KRIGER_TESTS_SUPERVISOR_EVENT_RECORDS_H_

#include <cstdint>
#include <string>

#include "supervisor/metrics/events/event_reader.h"

namespace kriger::test {

template <typename Number>
std::string BytesOf(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

inline std::string Base128(uint64_t number) {
  std::string bytes;
  for (; number >= 128; number /= 128) bytes += static_cast<char>(number | 128);
  return bytes + static_cast<char>(number);
}

inline std::string Varint(int field, int64_t number) {
  return Base128(field * 8) + Base128(number);
}

inline std::string Field(int field, const std::string& contents) {
  return Base128(field * 8 + 2) + Base128(contents.size()) + contents;
}

inline std::string SimpleValue(const std::string& tag, float value) {
  return Field(1, Field(1, tag) + Base128(2 * 8 + 5) + BytesOf(value));
}

inline std::string DoubleTensor(double value) {
  return Varint(1, 2) + Field(6, BytesOf(value));
}

inline std::string TensorValue(const std::string& tag,
                               const std::string& tensor) {
  return Field(1, Field(1, tag) + Field(8, tensor));
}

inline std::string EventRecord(int64_t step, const std::string& values) {
  const auto checked = [](const std::string& bytes) {
    return bytes + BytesOf(supervisor::RecordChecksum(bytes));
  };
  const std::string event = Varint(2, step) + Field(5, values);
  return checked(BytesOf<uint64_t>(event.size())) + checked(event);
}

}  // namespace kriger::test

#endif  // KRIGER_TESTS_SUPERVISOR_EVENT_RECORDS_H_
