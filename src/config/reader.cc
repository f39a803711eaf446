#include "config/reader.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "config/fields.h"
#include "config/keys.h"
#include "config/parser.h"
#include "config/scalars.h"
#include "google/protobuf/descriptor.pb.h"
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

// `executor: local` is short for `executor: {type: local}`.
void ShapeExecutor(Node& executor) {
  const Node* type =
      executor.is_scalar() ? &executor : executor.FindValue("type");
  // Another executor is refused as a whole, so its own keys are no news.
  if (type == nullptr ||
      (type != &executor &&
       (type->text.empty() || validation::Fold(type->text) == "local")))
    return;
  Node block = Node::Empty(Node::Kind::kMap, executor.at);
  block.Add("type", *type);
  executor.Assign(std::move(block));
}

class Reader {
 public:
  explicit Reader(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  v1::StudyConfig Read(Node& root) {
    v1::StudyConfig config;
    positions_[""] = root.at;
    ReadBlock(root, config, "");
    InterpretValues(*config.mutable_hyperparameters());
    std::vector<Problem> problems = CheckAndNormalize(config);
    // The proto cannot tell an empty command from none.
    if (positions_.contains("job.command") && !HasCommand(config)) {
      problems.push_back(
          {.path = "job.command",
           .message =
               "command is empty; name the program to run, or remove the key"});
    }
    for (const Problem& problem : problems) {
      if (problem.severity == Problem::Severity::kWarning) {
        diagnostics_.Warn(Locate(problem.path), problem.message);
      } else if (!reported_.contains(problem.path)) {
        diagnostics_.Error(Locate(problem.path), problem.message);
      }
    }
    return config;
  }

 private:
  // Where `path` is, or else the nearest key above it.
  Position Locate(std::string path) const {
    while (!positions_.contains(path)) {
      const size_t last = path.find_last_of(".[");
      path.resize(last == std::string::npos ? 0 : last);
    }
    return positions_.at(path);
  }

  void ReadBlock(Node& map, Message& message, const std::string& path) {
    const Descriptor& block = *message.GetDescriptor();
    DropRepeatedKeys(map, KeyMatch::kAnySpelling, diagnostics_);
    for (Node& entry : map.children) {
      if (diagnostics_.is_flooded()) return;
      if (const FieldDescriptor* field = FindField(block, entry.key)) {
        ReadField(entry, message, *field, KeyPath(path, KeyOf(*field)));
      } else if (!entry.is_null() || !IsPlanned(block, entry.key)) {
        const KeyAdvice advice = ExplainKey(block, entry.key);
        diagnostics_.Error(entry.key_at, advice.message);
        if (!advice.meant.empty() && map.Find(advice.meant) == nullptr) {
          reported_.insert(KeyPath(path, advice.meant));
        }
      }
    }
  }

  void ReadField(Node& entry, Message& message, const FieldDescriptor& field,
                 const std::string& path) {
    if (entry.is_null() && !KeepsNull(entry, field)) return;
    positions_[path] = entry.is_scalar() ? entry.at : entry.key_at;
    if (field.is_map()) {
      ReadMap(entry, message, field, path);
    } else if (field.name() == "command" && !entry.is_list()) {
      ReadValue(entry, message,
                *message.GetDescriptor()->FindFieldByName("shell_command"),
                path);
    } else if (field.is_repeated()) {
      ReadList(entry, message, field, path);
    } else {
      ReadValue(entry, message, field, path);
    }
  }

  // Whether the null in `entry` may be the name of a category.
  static bool KeepsNull(const Node& entry, const FieldDescriptor& field) {
    return !entry.is_blank() && !field.is_repeated() &&
           field.message_type() == v1::ParameterValue::descriptor();
  }

  void ReadList(Node& list, Message& message, const FieldDescriptor& field,
                const std::string& path) {
    const bool as_typed =
        field.cpp_type() == FieldDescriptor::CPPTYPE_STRING ||
        field.message_type() == v1::ParameterValue::descriptor();
    if (as_typed && list.is_scalar() && list.plain &&
        list.text.find_first_of(", ") != std::string::npos) {
      diagnostics_.Warn(list.at, KeyOf(field), " has the one item ",
                        list.Describe(), "; for several, write [a, b]");
    }
    list.WrapInList();
    for (Node& item : list.children) {
      if (as_typed ? item.is_blank() : item.is_null()) continue;
      const std::string item_path =
          ItemPath(path, message.GetReflection()->FieldSize(message, &field));
      positions_[item_path] = item.at;
      if (ReadValue(item, message, field, item_path)) continue;
      // The next item takes this one's index, and the list may end up empty.
      reported_.erase(item_path);
      reported_.insert(path);
    }
  }

  void ReadMap(Node& map, Message& message, const FieldDescriptor& field,
               const std::string& path) {
    if (!ExpectMap(map, KeyOf(field), path)) return;
    const Descriptor& type = *field.message_type();
    for (Node& entry : map.children) {
      const bool is_typed = type.map_value()->message_type() != nullptr;
      if (entry.is_null() && !is_typed && field.name() != "env") continue;
      const std::string entry_path = KeyPath(path, entry.key);
      positions_[entry_path] = entry.key_at;
      Message& pair = *message.GetReflection()->AddMessage(&message, &field);
      pair.GetReflection()->SetString(&pair, type.map_key(), entry.key);
      if (is_typed) {
        pair.GetReflection()
            ->MutableMessage(&pair, type.map_value())
            ->CopyFrom(ReadTyped(entry));
      } else {
        ReadValue(entry, pair, *type.map_value(), entry_path);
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
  bool ReadValue(Node& node, Message& message, const FieldDescriptor& field,
                 const std::string& path) {
    const std::string key = field.containing_type()->options().map_entry()
                                ? node.key
                                : KeyOf(field);
    if (IsBlock(field)) {
      if (field.message_type() == v1::ExecutorSpec::descriptor()) {
        ShapeExecutor(node);
      }
      if (!ExpectMap(node, field.is_repeated() ? "an item of " + key : key,
                     path)) {
        return false;
      }
      ReadBlock(node, NextMessage(message, field), path);
      return true;
    }
    const absl::Status status = SetField(node, field, message);
    if (!status.ok()) {
      diagnostics_.Error(node.at, key, ": ", status.message());
      reported_.insert(path);
    } else if (IsNumber(field) && HasLeadingZero(node.text)) {
      diagnostics_.Warn(node.at, key, ": ", node.Describe(),
                        " is read as decimal; drop the leading zero, and any "
                        "comma between thousands");
    }
    return status.ok();
  }

  bool ExpectMap(const Node& node, const std::string& subject,
                 const std::string& path) {
    if (node.is_map()) return true;
    diagnostics_.Error(node.at, subject, " must be a map, not ",
                       node.Describe(),
                       "; write 'key: value' lines, indented alike");
    reported_.insert(path);
    return false;
  }

  Diagnostics& diagnostics_;
  // By the path that a Problem has.
  std::map<std::string, Position> positions_;
  // Paths that could not be read, so that their absence is no news.
  std::set<std::string> reported_;
};

}  // namespace

v1::StudyConfig ReadConfig(Node root, Diagnostics& diagnostics) {
  return Reader(diagnostics).Read(root);
}

}  // namespace kriger::config
