// The words of a config file: which there are, and which one was meant.

#ifndef KRIGER_CONFIG_KEYS_H_
#define KRIGER_CONFIG_KEYS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/descriptor.h"

namespace kriger::config {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// The field of `block` that `key` names in any spelling, or null. Of two fields
// with one key, the first.
const FieldDescriptor* FindField(const Descriptor& block,
                                 absl::string_view key);

struct KeyAdvice {
  // "cause; mend".
  std::string message;
  // The key of the same block that was probably meant, if any.
  std::string meant;
  // Whether it is a key of some block, or close to one of this block.
  bool resembles_a_key = true;
};

// Why `block` has no field for `key`. `others` are further keys that the
// file's dialect allows there.
KeyAdvice ExplainKey(const Descriptor& block, absl::string_view key,
                     const std::vector<std::string>& others = {});

// The number of the value that `text` names, in any spelling.
absl::StatusOr<int> ParseEnum(const google::protobuf::EnumDescriptor& type,
                              absl::string_view text);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_KEYS_H_
