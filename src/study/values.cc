#include "study/values.h"

#include <cmath>
#include <map>
#include <variant>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/numbers.h"
#include "base/text.h"
#include "nlohmann/json.hpp"

namespace kriger {
namespace {

std::string JsonString(const std::string& text) {
  return nlohmann::json(ToUtf8(text)).dump();
}

}  // namespace

std::string ValueText(const v1::ParameterValue& value) {
  switch (value.kind_case()) {
    case v1::ParameterValue::kDoubleValue:
      return FormatNumber(value.double_value());
    case v1::ParameterValue::kIntValue:
      return absl::StrCat(value.int_value());
    case v1::ParameterValue::kStringValue:
      return value.string_value();
    case v1::ParameterValue::kBoolValue:
      return value.bool_value() ? "true" : "false";
    case v1::ParameterValue::kJsonValue:
      return value.json_value();
    case v1::ParameterValue::KIND_NOT_SET:
      break;
  }
  return "null";
}

std::string ValueJson(const v1::ParameterValue& value) {
  if (value.has_string_value()) return JsonString(value.string_value());
  std::string text = ValueText(value);
  if (value.has_double_value()) {
    if (!std::isfinite(value.double_value())) return "null";
    if (text.find_first_of(".e") == std::string::npos) text += ".0";
  }
  return text;
}

std::string ParamsJson(const ParamMap& params) {
  const std::map<std::string, v1::ParameterValue> sorted(params.begin(),
                                                         params.end());
  std::string members;
  for (const auto& [name, value] : sorted) {
    absl::StrAppend(&members, members.empty() ? "" : ", ", JsonString(name),
                    ": ", ValueJson(value));
  }
  return absl::StrCat("{", members, "}");
}

v1::ParameterValue GuessValue(absl::string_view text) {
  v1::ParameterValue value;
  const auto json = nlohmann::json::parse(text.begin(), text.end(), nullptr,
                                          /*allow_exceptions=*/false);
  const std::optional<double> number = ParseNumber(text);
  int64_t integer = 0;
  if (json.is_number_integer() && absl::SimpleAtoi(text, &integer)) {
    value.set_int_value(integer);
  } else if (number && std::isfinite(*number) &&
             text.find_first_of(".eE") != absl::string_view::npos) {
    value.set_double_value(*number);
  } else if (json.is_boolean()) {
    value.set_bool_value(json.get<bool>());
  } else if (json.is_string()) {
    value.set_string_value(json.get<std::string>());
  } else if (json.is_discarded()) {
    value.set_string_value(ToUtf8(text));
  } else {
    value.set_json_value(std::string(text));
  }
  return value;
}

std::optional<double> AsNumber(const v1::ParameterValue& value) {
  if (value.has_double_value()) return value.double_value();
  if (value.has_int_value()) return static_cast<double>(value.int_value());
  if (value.has_string_value()) return ParseNumber(value.string_value());
  return std::nullopt;
}

std::optional<bool> AsBoolean(const v1::ParameterValue& value) {
  const std::string text = absl::AsciiStrToLower(ValueText(value));
  if (text == "on" || text == "off") return text == "on";
  bool truth = false;
  if (!absl::SimpleAtob(text, &truth)) return std::nullopt;
  return truth;
}

v1::ParameterValue ToProto(const Value& value) {
  v1::ParameterValue proto;
  if (const auto* truth = std::get_if<bool>(&value)) {
    proto.set_bool_value(*truth);
  } else if (const auto* integer = std::get_if<int64_t>(&value)) {
    proto.set_int_value(*integer);
  } else if (const auto* number = std::get_if<double>(&value)) {
    proto.set_double_value(*number);
  } else {
    proto.set_string_value(std::get<std::string>(value));
  }
  return proto;
}

ParamMap ToProto(const Params& params) {
  ParamMap protos;
  for (const auto& [name, value] : params) protos[name] = ToProto(value);
  return protos;
}

Value FromProto(const v1::ParameterValue& value) {
  if (value.has_bool_value()) return value.bool_value();
  if (value.has_int_value()) return value.int_value();
  if (value.has_double_value()) return value.double_value();
  return ValueText(value);
}

Params FromProto(const ParamMap& params) {
  Params values;
  for (const auto& [name, value] : params) values[name] = FromProto(value);
  return values;
}

}  // namespace kriger
