#include "config/reader.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "config/fields.h"
#include "config/keys.h"
#include "config/parser.h"
#include "config/paths.h"
#include "config/scalars.h"
#include "config/shorthands.h"
#include "study/validation.h"
#include "study/validation_parts.h"
#include "study/values.h"

namespace kriger::config {
namespace {

using google::protobuf::Message;
using validation::ItemPath;
using validation::KeyOf;
using validation::KeyPath;
using Spec = v1::ParameterSpec;

// Gives a value that was kept as typed its meaning for `parameter`. Returns
// false if it is a null, which only a category of that spelling can be.
bool Interpret(const Spec& parameter, v1::ParameterValue& value) {
  const std::string text = ValueText(value);
  if (parameter.type() == Spec::CATEGORICAL) {
    if (std::ranges::count(parameter.categorical_values(), text) > 0) {
      value.set_string_value(text);
    }
  } else if (parameter.type() != Spec::BOOLEAN) {
    const absl::StatusOr<double> number = ParseReal(text);
    if (number.ok()) value.set_double_value(*number);
  }
  return !value.has_json_value();
}

// Types are known only once every parameter is read.
void InterpretValues(v1::HyperparameterSpec& space) {
  std::map<std::string, const Spec*> by_name;
  for (const Spec& spec : space.params()) {
    by_name.emplace(spec.parameter_name(), &spec);
  }
  for (Spec& spec : *space.mutable_params()) {
    if (spec.has_default_value() &&
        !Interpret(spec, *spec.mutable_default_value())) {
      spec.clear_default_value();
    }
    const auto parent = by_name.find(spec.when().parent());
    if (!spec.has_when() || parent == by_name.end()) continue;
    for (v1::ParameterValue& value : *spec.mutable_when()->mutable_values()) {
      Interpret(*parent->second, value);
    }
  }
}

class Reader {
 public:
  Reader(Locator& locator, Diagnostics& diagnostics)
      : locator_(locator), diagnostics_(diagnostics) {}

  void ReadBlock(Node& map, Message& message, const std::string& path) {
    const Descriptor& block = *message.GetDescriptor();
    DropRepeatedKeys(map, KeyMatch::kAnySpelling, diagnostics_);
    for (Node& entry : map.children) {
      if (diagnostics_.is_flooded()) return;
      if (const FieldDescriptor* field = FindField(block, entry.key)) {
        ReadField(entry, message, *field, KeyPath(path, KeyOf(*field)));
      } else {
        const KeyAdvice advice = ExplainKey(block, entry.key);
        diagnostics_.Error(entry.key_at, advice.message);
        if (!advice.meant.empty() && map.Find(advice.meant) == nullptr) {
          locator_.MarkReported(KeyPath(path, advice.meant));
        }
      }
    }
  }

 private:
  // A value, its path, and its name in messages.
  struct Value {
    Node& node;
    std::string path;
    std::string name;
  };

  void ReadField(Node& entry, Message& message, const FieldDescriptor& field,
                 const std::string& path) {
    locator_.AddAlias(path, entry.alias);
    if (entry.is_null() && !KeepsNull(entry, field)) return;
    locator_.Add(path, entry, entry.is_scalar() ? entry.at : entry.key_at);
    if (!entry.remark.empty()) diagnostics_.Warn(entry.key_at, entry.remark);
    ExpandShorthand(entry, field, diagnostics_);
    const Value value = {entry, path,
                         entry.alias.empty() ? KeyOf(field) : entry.alias};
    if (field.is_map()) {
      ReadMap(value, message, field);
    } else if (field.name() == "command" && !entry.is_list()) {
      ReadValue(value, message,
                *message.GetDescriptor()->FindFieldByName("shell_command"));
    } else if (field.is_repeated()) {
      ReadList(value, message, field);
    } else {
      ReadValue(value, message, field);
    }
  }

  // Whether the null in `entry` may be the name of a category.
  static bool KeepsNull(const Node& entry, const FieldDescriptor& field) {
    return !entry.is_blank() && !field.is_repeated() &&
           field.message_type() == v1::ParameterValue::descriptor();
  }

  void ReadList(const Value& value, Message& message,
                const FieldDescriptor& field) {
    Node& list = value.node;
    const bool as_typed =
        field.cpp_type() == FieldDescriptor::CPPTYPE_STRING ||
        field.message_type() == v1::ParameterValue::descriptor();
    if (as_typed && list.is_scalar() && list.plain &&
        field.name() != "parameter_constraints" &&
        list.text.find_first_of(", ") != std::string::npos) {
      diagnostics_.Warn(list.at, value.name, " has the one item ",
                        list.Describe(), "; for several, write [a, b]");
    }
    list.WrapInList();
    for (Node& item : list.children) {
      if (as_typed ? item.is_blank() : item.is_null()) continue;
      const std::string path = ItemPath(
          value.path, message.GetReflection()->FieldSize(message, &field));
      locator_.Add(path, item, item.at);
      if (ReadValue({item, path, value.name}, message, field)) continue;
      // The next item takes this one's index, and the list may end up empty.
      locator_.UnmarkReported(path);
      locator_.MarkReported(value.path);
    }
  }

  void ReadMap(const Value& value, Message& message,
               const FieldDescriptor& field) {
    if (!ExpectMap(value, value.name)) return;
    const Descriptor& type = *field.message_type();
    const FieldDescriptor& inner = *type.map_value();
    const bool is_typed =
        inner.message_type() == v1::ParameterValue::descriptor();
    for (Node& entry : value.node.children) {
      if (entry.is_null() && !is_typed && field.name() != "env") continue;
      const std::string path = KeyPath(value.path, entry.key);
      locator_.Add(path, entry, entry.key_at);
      Message& pair = *message.GetReflection()->AddMessage(&message, &field);
      pair.GetReflection()->SetString(&pair, type.map_key(), entry.key);
      if (is_typed) {
        NextMessage(pair, inner).CopyFrom(ReadTyped(entry));
      } else {
        ExpandShorthand(entry, inner, diagnostics_);
        ReadValue({entry, path, entry.key}, pair, inner);
      }
    }
  }

  v1::ParameterValue ReadTyped(const Node& entry) {
    v1::ParameterValue value = TypedValue(entry);
    const std::string text = ValueText(value);
    if (value.has_bool_value() && !absl::EqualsIgnoreCase(entry.text, text)) {
      diagnostics_.Warn(entry.at, "YAML reads ", entry.text, " as ", text,
                        "; write ", text,
                        ", or put it in quotes to pass the "
                        "word itself");
    }
    return value;
  }

  // Sets `field`, or adds to it. Returns false after an error.
  bool ReadValue(const Value& value, Message& message,
                 const FieldDescriptor& field) {
    const auto& [node, path, name] = value;
    if (IsBlock(field)) {
      if (!ExpectMap(value,
                     field.is_repeated() ? "an item of " + name : name)) {
        return false;
      }
      ReadBlock(node, NextMessage(message, field), path);
      return true;
    }
    const absl::Status status = SetField(node, field, message);
    if (!status.ok()) {
      diagnostics_.Error(node.at, name, ": ", status.message());
      locator_.MarkReported(path);
    } else if (IsNumber(field) && HasLeadingZero(node.text)) {
      diagnostics_.Warn(node.at, name, ": ", node.Describe(),
                        " is read as decimal; drop the leading zero, and any "
                        "comma between thousands");
    }
    return status.ok();
  }

  bool ExpectMap(const Value& value, const std::string& subject) {
    if (value.node.is_map()) return true;
    diagnostics_.Error(value.node.at, subject, " must be a map, not ",
                       value.node.Describe(),
                       "; write 'key: value' lines, indented alike");
    locator_.MarkReported(value.path);
    return false;
  }

  Locator& locator_;
  Diagnostics& diagnostics_;
};

}  // namespace

Locator ReadMessage(Node root, Message& message, Diagnostics& diagnostics) {
  Locator locator(root.at, diagnostics);
  Reader(locator, diagnostics).ReadBlock(root, message, "");
  return locator;
}

v1::StudyConfig ReadConfig(Node root, const Machines& machines,
                           Diagnostics& diagnostics) {
  v1::StudyConfig config;
  Locator locator = ReadMessage(std::move(root), config, diagnostics);
  InterpretValues(*config.mutable_hyperparameters());
  ResolveWarmStart(*config.mutable_hyperparameters(), "hyperparameters",
                   locator);
  ResolveJob(*config.mutable_job(), "job", locator);
  locator.Report(CheckAndNormalize(config, machines));
  // The proto cannot tell an empty value from none.
  for (const std::string key : {"command", "function"}) {
    if (HasCommand(config) || !locator.Has("job." + key)) continue;
    locator.Report({.path = "job." + key,
                    .message = key + " is empty; name the program to run, or "
                                     "remove the key"});
  }
  return config;
}

}  // namespace kriger::config
