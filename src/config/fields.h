// One value of a proto's field, from and to its spelling in a file. It goes by
// the field's type, so a new field of a known type needs no code.

#ifndef KRIGER_CONFIG_FIELDS_H_
#define KRIGER_CONFIG_FIELDS_H_

#include "absl/status/status.h"
#include "config/keys.h"
#include "config/node.h"
#include "google/protobuf/message.h"

namespace kriger::config {

// Whether a file spells the field's values as maps of keys.
bool IsBlock(const FieldDescriptor& field);
bool IsNumber(const FieldDescriptor& field);

// The message in `field`, or a new one at its end if it is repeated.
google::protobuf::Message& NextMessage(google::protobuf::Message& message,
                                       const FieldDescriptor& field);

// Sets `field`, which is no block, or adds to it if it is repeated. A
// ParameterValue is kept as typed: as text, or as JSON if it spells null.
absl::Status SetField(const Node& node, const FieldDescriptor& field,
                      google::protobuf::Message& message);

// The inverse: the field's value, or its index-th if it is repeated.
Node GetField(const google::protobuf::Message& message,
              const FieldDescriptor& field, int index);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_FIELDS_H_
