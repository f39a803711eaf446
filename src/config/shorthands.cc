#include "config/shorthands.h"

#include <string>
#include <utility>

#include "config/executor_tree.h"
#include "config/parser.h"
#include "config/paths.h"
#include "google/protobuf/descriptor.pb.h"
#include "kriger/v1/config.pb.h"
#include "re2/re2.h"

namespace kriger::config {
namespace {

// Makes `value` a map, with what it was under `key`.
void Nest(Node& value, const std::string& key, Node inner) {
  Node block = Node::Empty(Node::Kind::kMap, value.at);
  block.key_at = value.at;
  block.alias = value.alias;
  block.Add(key, std::move(inner));
  value.Assign(std::move(block));
}

const char* KeyOfSource(const std::string& text) {
  static const LazyRE2 kRepository = {
      R"(.+\.git/?|(git|ssh)://.+|git@.+:.+|)"
      R"(https://(github\.com|gitlab\.com|bitbucket\.org)/[^/]+/[^/]+/?)"};
  return RE2::FullMatch(text, *kRepository) ? "git" : "uri";
}

const char* KeyOfEnvironment(const Node& value) {
  if (value.text.ends_with(".yml") || value.text.ends_with(".yaml") ||
      !LooksLikePath(value.text)) {
    return "conda";
  }
  const std::string path =
      ResolveLocal(value.text, *value.at.origin).value_or(value.text);
  return IsCondaEnvironment(path) ? "conda" : "python";
}

// PAI lists its metrics as {Name: ..., Regex: ...}.
void ExpandPatterns(Node& list, Diagnostics& diagnostics) {
  Node map = Node::Empty(Node::Kind::kMap, list.at);
  map.key_at = list.key_at;
  for (const Node& item : list.children) {
    const Node* name = item.FindValue("name");
    const Node* pattern = item.FindValue("regex");
    if (name == nullptr || pattern == nullptr || item.children.size() != 2) {
      diagnostics.Error(item.at,
                        "an item of metricPatterns needs just the keys Name "
                        "and Regex; or write a map of names to patterns");
    } else {
      map.Add(name->text, *pattern);
    }
  }
  DropRepeatedKeys(map, KeyMatch::kExact, diagnostics);
  list.Assign(std::move(map));
}

}  // namespace

void ExpandShorthand(Node& value, const FieldDescriptor& field,
                     Diagnostics& diagnostics) {
  const Descriptor* type = field.message_type();
  if (value.is_null()) return;
  if (type == v1::ExecutorSpec::descriptor()) {
    ExpandExecutor(value);
  } else if (field.containing_type() == v1::ExecutorSpec::descriptor()) {
    ExpandExecutorKey(value, field, diagnostics);
  } else if (field.name() == "metric_patterns" && value.is_list()) {
    ExpandPatterns(value, diagnostics);
  } else if (!value.is_scalar()) {
    return;
  } else if (type == v1::SourceSpec::descriptor()) {
    Nest(value, KeyOfSource(value.text), value);
  } else if (type == v1::Entrypoint::descriptor()) {
    Nest(value, "file", value);
  } else if (type == v1::EnvironmentSpec::descriptor() &&
             field.containing_type()->options().map_entry()) {
    Nest(value, KeyOfEnvironment(value), value);
  }
}

}  // namespace kriger::config
