// What a scalar's spelling means. An error's message is "cause; mend".

#ifndef KRIGER_CONFIG_SCALARS_H_
#define KRIGER_CONFIG_SCALARS_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "config/node.h"
#include "kriger/v1/config.pb.h"

namespace kriger::config {

// 1e-5, .0001, 1_000, 0x10, .inf.
absl::StatusOr<double> ParseReal(absl::string_view text);
// The same spellings, if the number is whole: 10, 10.0, 1e3.
absl::StatusOr<int64_t> ParseInteger(absl::string_view text);

// Whether `text` is like 010, which YAML 1.1 reads as 8 and YAML 1.2 as 10.
bool HasLeadingZero(absl::string_view text);

// Bytes, from 16Gi, 512MiB or 1.5GB.
absl::StatusOr<int64_t> ParseMemory(absl::string_view text);
std::string FormatMemory(int64_t bytes);

// The inverse of ParseDuration.
std::string DurationText(absl::Duration duration);

// The first part of `text` that a template has left to be filled in, such as
// $NAME, {{ name }} or <name>; or nothing.
std::string FindPlaceholder(const std::string& text);

// `node` with the type that YAML gives it; lists, maps and null become JSON.
v1::ParameterValue TypedValue(const Node& node);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_SCALARS_H_
