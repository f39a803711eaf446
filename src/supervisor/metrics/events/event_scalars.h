#ifndef KRIGER_SUPERVISOR_METRICS_EVENTS_EVENT_SCALARS_H_
#define KRIGER_SUPERVISOR_METRICS_EVENTS_EVENT_SCALARS_H_

#include <cstdint>
#include <string>
#include <vector>

namespace google::protobuf::io {
class CodedInputStream;
}  // namespace google::protobuf::io

namespace kriger::supervisor {

struct Scalar {
  std::string tag;
  // 0 also stands for none.
  int64_t step = 0;
  double value = 0;
};

// The scalars of one serialized tensorflow.Event, which ends at the stream's
// limit. Images, graphs and the like are skipped without being read.
std::vector<Scalar> ReadScalars(google::protobuf::io::CodedInputStream& event);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_METRICS_EVENTS_EVENT_SCALARS_H_
