// Prints a config so that it loads back unchanged.

#include <yaml.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "config/config.h"
#include "config/fields.h"
#include "config/node.h"
#include "config/scalars.h"
#include "re2/re2.h"
#include "study/validation.h"
#include "study/validation_parts.h"
#include "study/values.h"

namespace kriger::config {
namespace {

using google::protobuf::Message;

Node BlockNode(const Message& message);

Node MapNode(const Message& message, const FieldDescriptor& field) {
  const auto& fields = *message.GetReflection();
  const Descriptor& type = *field.message_type();
  std::map<std::string, Node> sorted;
  for (int index = 0; index < fields.FieldSize(message, &field); ++index) {
    const Message& pair = fields.GetRepeatedMessage(message, &field, index);
    sorted[pair.GetReflection()->GetString(pair, type.map_key())] =
        GetField(pair, *type.map_value(), 0);
  }
  Node map = Node::Empty(Node::Kind::kMap);
  for (auto& [key, value] : sorted) map.Add(key, std::move(value));
  return map;
}

Node FieldNode(const Message& message, const FieldDescriptor& field) {
  const auto& fields = *message.GetReflection();
  if (field.is_map()) return MapNode(message, field);
  if (!field.is_repeated()) {
    return IsBlock(field) ? BlockNode(fields.GetMessage(message, &field))
                          : GetField(message, field, 0);
  }
  Node list = Node::Empty(Node::Kind::kList);
  for (int index = 0; index < fields.FieldSize(message, &field); ++index) {
    list.children.push_back(
        IsBlock(field)
            ? BlockNode(fields.GetRepeatedMessage(message, &field, index))
            : GetField(message, field, index));
  }
  return list;
}

Node BlockNode(const Message& message) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  Node block = Node::Empty(Node::Kind::kMap);
  for (const FieldDescriptor* field : fields) {
    block.Add(validation::KeyOf(*field), FieldNode(message, *field));
  }
  return block;
}

Node TreeOf(const v1::StudyConfig& config) {
  Node root = BlockNode(config);
  if (HasCommand(config) && !RunsEntryPoint(config.job()) &&
      !HasSnapshot(config.job()) && config.job().working_dir().empty()) {
    // Left out, it would become the folder of the printed file.
    root.Find("job")->Add("workingDir", Node::Text(""));
  }
  return root;
}

bool IsFlat(const Node& node) {
  return node.children.empty() ||
         (node.is_list() &&
          std::ranges::all_of(node.children, &Node::is_scalar));
}

std::string JsonString(const std::string& text) {
  return ValueJson(TypedValue(Node::Text(text)));
}

void AppendJson(const Node& node, const std::string& indent,
                std::string& json) {
  if (node.is_scalar()) {
    json += node.plain ? node.text : JsonString(node.text);
    return;
  }
  const bool flat = IsFlat(node);
  const std::string inner = indent + "  ";
  json += node.is_map() ? '{' : '[';
  for (const Node& child : node.children) {
    if (&child != node.children.data()) json += flat ? ", " : ",";
    if (!flat) json += inner;
    if (node.is_map()) json += JsonString(child.key) + ": ";
    AppendJson(child, inner, json);
  }
  if (!flat) json += indent;
  json += node.is_map() ? '}' : ']';
}

// libyaml adds the quotes that syntax needs; these are the ones that keep text
// from passing for another type, in any YAML reader.
yaml_scalar_style_t StyleOfText(const std::string& text) {
  static const LazyRE2 kLooksTyped = {R"([-+.]*\d[-+.\d_:]*|[yYnN=]|<<)"};
  static const LazyRE2 kOtherBreak = {R"([\x{85}\x{2028}\x{2029}])"};
  if (RE2::PartialMatch(text, *kOtherBreak)) {
    return YAML_DOUBLE_QUOTED_SCALAR_STYLE;
  }
  if (absl::StrContains(text, '\n')) {
    return text.front() == '\n' ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                : YAML_LITERAL_SCALAR_STYLE;
  }
  const v1::ParameterValue read_back = TypedValue(Node::Literal(text));
  const bool is_safe = read_back.has_string_value() &&
                       read_back.string_value() == text &&
                       !RE2::FullMatch(text, *kLooksTyped);
  return is_safe ? YAML_PLAIN_SCALAR_STYLE : YAML_SINGLE_QUOTED_SCALAR_STYLE;
}

class YamlWriter {
 public:
  YamlWriter() {
    yaml_emitter_initialize(&emitter_);
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_width(&emitter_, -1);
    yaml_emitter_set_output(
        &emitter_,
        [](void* text, unsigned char* bytes, size_t size) {
          static_cast<std::string*>(text)->append(bytes, bytes + size);
          return 1;
        },
        &text_);
  }
  YamlWriter(const YamlWriter&) = delete;
  YamlWriter& operator=(const YamlWriter&) = delete;
  ~YamlWriter() { yaml_emitter_delete(&emitter_); }

  std::string Write(const Node& root) {
    Emit(yaml_stream_start_event_initialize, YAML_UTF8_ENCODING);
    Emit(yaml_document_start_event_initialize, nullptr, nullptr, nullptr, 1);
    EmitNode(root);
    Emit(yaml_document_end_event_initialize, 1);
    Emit(yaml_stream_end_event_initialize);
    return text_;
  }

 private:
  template <typename Initializer, typename... Arguments>
  void Emit(Initializer initialize, Arguments... arguments) {
    yaml_event_t event;
    if (initialize(&event, arguments...) != 0) {
      yaml_emitter_emit(&emitter_, &event);
    }
  }

  void EmitScalar(const std::string& text, yaml_scalar_style_t style) {
    Emit(yaml_scalar_event_initialize, nullptr, nullptr,
         reinterpret_cast<const yaml_char_t*>(text.data()),
         static_cast<int>(text.size()), 1, 1, style);
  }

  void EmitNode(const Node& node) {
    if (node.is_scalar()) {
      EmitScalar(node.plain ? WithPoint(node.text) : node.text,
                 node.plain ? YAML_PLAIN_SCALAR_STYLE : StyleOfText(node.text));
    } else if (node.is_list()) {
      Emit(yaml_sequence_start_event_initialize, nullptr, nullptr, 1,
           IsFlat(node) ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE);
      for (const Node& item : node.children) EmitNode(item);
      Emit(yaml_sequence_end_event_initialize);
    } else {
      Emit(yaml_mapping_start_event_initialize, nullptr, nullptr, 1,
           YAML_BLOCK_MAPPING_STYLE);
      for (const Node& entry : node.children) {
        EmitScalar(entry.key, StyleOfText(entry.key));
        EmitNode(entry);
      }
      Emit(yaml_mapping_end_event_initialize);
    }
  }

  // PyYAML takes 1e-05 for text, and 1.0e-05 for a number.
  static std::string WithPoint(std::string literal) {
    static const LazyRE2 kBareExponent = {R"(^(-?\d+)e)"};
    RE2::Replace(&literal, *kBareExponent, R"(\1.0e)");
    return literal;
  }

  yaml_emitter_t emitter_;
  std::string text_;
};

}  // namespace

std::string ToYaml(const v1::StudyConfig& config) {
  return YamlWriter().Write(TreeOf(config));
}

std::string ToJson(const v1::StudyConfig& config) {
  std::string json;
  AppendJson(TreeOf(config), "\n", json);
  return json + "\n";
}

}  // namespace kriger::config
