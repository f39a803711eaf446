#include "config/fields.h"

#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "base/numbers.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "config/config.h"
#include "config/executor_tree.h"
#include "config/parser.h"
#include "config/scalars.h"
#include "study/validation_parts.h"
#include "study/values.h"

namespace kriger::config {
namespace {

using google::protobuf::Duration;
using google::protobuf::Message;
using google::protobuf::Reflection;

// A map with this one key stands for bytes that are not UTF-8.
constexpr char kBytesKey[] = "base64";

bool IsMemory(const FieldDescriptor& field) {
  return field.name() == "memory_bytes";
}

// The placeholder that `node` has where `field` takes no text, if any. YAML
// reads an unquoted {NAME} as a map.
std::string MisplacedPlaceholder(const Node& node,
                                 const FieldDescriptor& field) {
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING ||
      field.message_type() == v1::ParameterValue::descriptor()) {
    return "";
  }
  if (node.is_map() && node.children.size() == 1 &&
      node.children[0].is_blank()) {
    return "{" + node.children[0].key + "}";
  }
  return FindPlaceholder(node.text);
}

absl::StatusOr<std::string> ScalarText(const Node& node,
                                       const FieldDescriptor& field) {
  if (const std::string placeholder = MisplacedPlaceholder(node, field);
      !placeholder.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        validation::Quoted(placeholder), " is an unexpanded placeholder",
        IsNumber(field) ? ", where a number belongs" : "",
        "; put its value here"));
  }
  if (node.is_scalar()) {
    // Around a number or a keyword, a no-break space is only a space.
    const bool is_word = IsNumber(field) || field.enum_type() != nullptr ||
                         field.type() == FieldDescriptor::TYPE_BOOL;
    return is_word ? absl::StrReplaceAll(node.text, {{"\u00A0", " "}})
                   : node.text;
  }
  if (IsPodTemplate(field)) return PodTemplateJson(node);
  const Node* encoded = node.FindValue(kBytesKey);
  if (std::string bytes; field.type() == FieldDescriptor::TYPE_BYTES &&
                         encoded != nullptr && node.children.size() == 1 &&
                         absl::Base64Unescape(encoded->text, &bytes)) {
    return bytes;
  }
  const bool is_text = field.cpp_type() == FieldDescriptor::CPPTYPE_STRING;
  return absl::InvalidArgumentError(absl::StrCat(
      "YAML reads this as ", node.Describe(), ", where one value is needed; ",
      is_text ? "put text that has brackets, braces or ': ' in quotes"
              : "give a single value"));
}

absl::StatusOr<int32_t> ParseCount(const std::string& text) {
  ASSIGN_OR_RETURN(const int64_t count, ParseInteger(text));
  if (std::in_range<int32_t>(count)) return static_cast<int32_t>(count);
  return absl::InvalidArgumentError(
      absl::StrCat(count, " is out of range; use a number from 0 to ",
                   std::numeric_limits<int32_t>::max()));
}

absl::StatusOr<bool> ParseBoolean(const std::string& text) {
  v1::ParameterValue value;
  value.set_string_value(std::string(absl::StripAsciiWhitespace(text)));
  if (const std::optional<bool> truth = AsBoolean(value)) return *truth;
  return absl::InvalidArgumentError(
      validation::Quoted(text) + " is not a truth value; write true or false");
}

template <typename T>
using Setter = void (Reflection::*)(Message*, const FieldDescriptor*, T) const;

template <typename T>
absl::Status Store(absl::StatusOr<T> value, Setter<T> set, Setter<T> add,
                   const FieldDescriptor& field, Message& message) {
  RETURN_IF_ERROR(value.status());
  (message.GetReflection()->*(field.is_repeated() ? add : set))(
      &message, &field, *std::move(value));
  return absl::OkStatus();
}

absl::Status SetMessage(const Node& node, const FieldDescriptor& field,
                        Message& message) {
  if (field.message_type() == Duration::descriptor()) {
    ASSIGN_OR_RETURN(const absl::Duration duration, ParseDuration(node.text));
    SetDuration(duration, static_cast<Duration*>(&NextMessage(message, field)));
    return absl::OkStatus();
  }
  auto& value = static_cast<v1::ParameterValue&>(NextMessage(message, field));
  if (node.is_null()) {
    value.set_json_value(node.text);
  } else {
    value.set_string_value(node.text);
  }
  return absl::OkStatus();
}

Node TextNode(const std::string& text) {
  if (IsUtf8(text)) return Node::Text(text);
  Node bytes = Node::Empty(Node::Kind::kMap);
  bytes.Add(kBytesKey, Node::Text(absl::Base64Escape(text)));
  return bytes;
}

Node JsonNode(const std::string& json) {
  // The tree's positions outlive their origin, but writing never reads them.
  Diagnostics unused;
  return Parse(json, unused.AddFile("", ""), unused)
      .value_or(Node::Text(ToUtf8(json)));
}

Node MessageNode(const Message& message) {
  if (message.GetDescriptor() == Duration::descriptor()) {
    return Node::Text(
        DurationText(ToDuration(static_cast<const Duration&>(message))));
  }
  const auto& value = static_cast<const v1::ParameterValue&>(message);
  if (value.has_string_value()) return Node::Text(value.string_value());
  if (!value.has_json_value()) return Node::Literal(ValueJson(value));
  return JsonNode(value.json_value());
}

}  // namespace

bool IsBlock(const FieldDescriptor& field) {
  const Descriptor* type = field.message_type();
  return type != nullptr && type != Duration::descriptor() &&
         type != v1::ParameterValue::descriptor();
}

bool IsNumber(const FieldDescriptor& field) {
  return field.cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE ||
         field.cpp_type() == FieldDescriptor::CPPTYPE_INT32 ||
         field.cpp_type() == FieldDescriptor::CPPTYPE_INT64;
}

Message& NextMessage(Message& message, const FieldDescriptor& field) {
  const Reflection& fields = *message.GetReflection();
  return field.is_repeated() ? *fields.AddMessage(&message, &field)
                             : *fields.MutableMessage(&message, &field);
}

absl::Status SetField(const Node& node, const FieldDescriptor& field,
                      Message& message) {
  ASSIGN_OR_RETURN(const std::string text, ScalarText(node, field));
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      return Store<std::string>(text, &Reflection::SetString,
                                &Reflection::AddString, field, message);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return Store(ParseReal(text), &Reflection::SetDouble,
                   &Reflection::AddDouble, field, message);
    case FieldDescriptor::CPPTYPE_INT32:
      return Store(ParseCount(text), &Reflection::SetInt32,
                   &Reflection::AddInt32, field, message);
    case FieldDescriptor::CPPTYPE_INT64:
      return Store(IsMemory(field) ? ParseMemory(text) : ParseInteger(text),
                   &Reflection::SetInt64, &Reflection::AddInt64, field,
                   message);
    case FieldDescriptor::CPPTYPE_BOOL:
      return Store(ParseBoolean(text), &Reflection::SetBool,
                   &Reflection::AddBool, field, message);
    case FieldDescriptor::CPPTYPE_ENUM:
      return Store(ParseEnum(*field.enum_type(), text),
                   &Reflection::SetEnumValue, &Reflection::AddEnumValue, field,
                   message);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return SetMessage(node, field, message);
    default:
      return absl::InternalError(
          absl::StrCat("no reader for the type ", field.type_name()));
  }
}

Node GetField(const Message& message, const FieldDescriptor& field, int index) {
  const Reflection& fields = *message.GetReflection();
  const auto get = [&](auto single, auto repeated) {
    return field.is_repeated() ? (fields.*repeated)(message, &field, index)
                               : (fields.*single)(message, &field);
  };
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      return (IsPodTemplate(field) ? JsonNode : TextNode)(
          get(&Reflection::GetString, &Reflection::GetRepeatedString));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return Node::Literal(FormatNumber(
          get(&Reflection::GetDouble, &Reflection::GetRepeatedDouble)));
    case FieldDescriptor::CPPTYPE_INT32:
      return Node::Literal(absl::StrCat(
          get(&Reflection::GetInt32, &Reflection::GetRepeatedInt32)));
    case FieldDescriptor::CPPTYPE_INT64: {
      const int64_t number =
          get(&Reflection::GetInt64, &Reflection::GetRepeatedInt64);
      return IsMemory(field) ? Node::Text(FormatMemory(number))
                             : Node::Literal(absl::StrCat(number));
    }
    case FieldDescriptor::CPPTYPE_BOOL:
      return Node::Literal(
          get(&Reflection::GetBool, &Reflection::GetRepeatedBool) ? "true"
                                                                  : "false");
    case FieldDescriptor::CPPTYPE_ENUM:
      return Node::Text(
          get(&Reflection::GetEnum, &Reflection::GetRepeatedEnum)->name());
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return MessageNode(field.is_repeated()
                             ? fields.GetRepeatedMessage(message, &field, index)
                             : fields.GetMessage(message, &field));
    default:
      return Node::Literal("null");
  }
}

}  // namespace kriger::config
