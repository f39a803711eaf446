// Parameter values as text, JSON and C++ values.

#ifndef KRIGER_STUDY_VALUES_H_
#define KRIGER_STUDY_VALUES_H_

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "google/protobuf/map.h"
#include "kriger/v1/config.pb.h"
#include "kriger/value.h"

namespace kriger {

using ParamMap = google::protobuf::Map<std::string, v1::ParameterValue>;

// As a command line takes it: 64, 1e-05, true, and text exactly as typed.
std::string ValueText(const v1::ParameterValue& value);

// As JSON. A double keeps its type there: 1.0, where an integer is 1.
std::string ValueJson(const v1::ParameterValue& value);

// A JSON object with sorted keys.
std::string ParamsJson(const ParamMap& params);

// The value that `text` is as JSON or as a number, or else `text` itself.
v1::ParameterValue GuessValue(absl::string_view text);

// The number that `value` is, or spells.
std::optional<double> AsNumber(const v1::ParameterValue& value);

// The truth value that `value` is, or spells: true, yes, on, 1 and their kin.
std::optional<bool> AsBoolean(const v1::ParameterValue& value);

// To and from the public C++ types, where JSON values are their text.
v1::ParameterValue ToProto(const Value& value);
ParamMap ToProto(const Params& params);
Value FromProto(const v1::ParameterValue& value);
Params FromProto(const ParamMap& params);

}  // namespace kriger

#endif  // KRIGER_STUDY_VALUES_H_
