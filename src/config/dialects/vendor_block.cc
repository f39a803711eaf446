#include "config/dialects/vendor_block.h"

#include <algorithm>
#include <utility>

#include "config/dialects/translation.h"
#include "config/keys.h"
#include "config/parser.h"
#include "config/scalars.h"
#include "study/validation_parts.h"
#include "study/values.h"

namespace kriger::config {

using validation::Fold;
using validation::Quoted;

VendorBlock::VendorBlock(Value map, std::string prefix,
                         Translation& translation)
    : prefix_(std::move(prefix)), translation_(translation) {
  if (!map) return;
  exists_ = ExpectMap(*map, map->alias.empty() ? "this item" : map->alias,
                      translation.diagnostics());
  if (!exists_) return;
  map_ = *std::move(map);
  if (map_.key_at.origin == nullptr) map_.key_at = map_.at;
  DropRepeatedKeys(map_, KeyMatch::kAnySpelling, translation.diagnostics());
}

VendorBlock::~VendorBlock() {
  for (const Node& entry : map_.children) {
    if (!translation_.diagnostics().is_flooded()) ReportUnknown(entry);
  }
}

Node VendorBlock::Self() const { return Derive(map_, Node::Kind::kMap); }

Value VendorBlock::Take(const char* key) {
  if (std::ranges::count(known_, key) == 0) known_.emplace_back(key);
  Value value = map_.Take(key);
  if (value) value->alias = value->key;
  return value;
}

Value VendorBlock::TakeText(const char* key) {
  Value value = Take(key);
  if (!value) return value;
  // YAML reads an unquoted {NAME} as a map.
  if (value->is_map() && value->children.size() == 1 &&
      value->children[0].is_blank()) {
    return Derive(*value, "{" + value->children[0].key + "}");
  }
  if (!value->is_scalar()) {
    translation_.diagnostics().Error(
        value->at, value->key, " must be one value, not ", value->Describe());
    return Derive(*value, value->key);
  }
  return value->text.empty() ? std::nullopt : value;
}

Value VendorBlock::TakeList(const char* key) {
  Value list = Take(key);
  if (!list) return list;
  if (list->is_scalar() && list->plain &&
      list->text.find(' ') != std::string::npos) {
    translation_.diagnostics().Warn(list->at, list->key, " has the one item ",
                                    list->Describe(),
                                    "; for several, write [a, b]");
  }
  list->WrapInList();
  std::erase_if(list->children,
                [](const Node& item) { return item.is_blank(); });
  return list->children.empty() ? std::nullopt : list;
}

bool VendorBlock::TakeFlag(const char* key) {
  const Value value = TakeText(key);
  if (!value) return false;
  const std::optional<bool> truth =
      AsBoolean(TypedValue(Node::Text(value->text)));
  if (!truth) {
    translation_.diagnostics().Error(
        value->at, value->key, ": ", value->Describe(),
        " is not a truth value; write true or false");
  }
  return truth.value_or(false);
}

VendorBlock VendorBlock::TakeBlock(const char* key) {
  return VendorBlock(Take(key), absl::StrCat(prefix_, key, "."), translation_);
}

void VendorBlock::Ignore(std::initializer_list<const char*> keys) {
  for (const char* key : keys) translation_.Ignore(Take(key), prefix_);
}

void VendorBlock::Refuse(const char* key, absl::string_view mend) {
  const Value value = Take(key);
  if (!value || (!value->is_scalar() && value->children.empty())) return;
  translation_.diagnostics().Error(value->key_at, value->key,
                                   " is not supported; ", mend);
}

void VendorBlock::ReportUnknown(const Node& entry) const {
  if (!map_.alias.empty() || !prefix_.empty()) {
    translation_.diagnostics().Error(entry.key_at, "unknown key ",
                                     Quoted(entry.key), "; ",
                                     validation::Suggest(entry.key, known_));
    return;
  }
  // The top level has Kriger's own keys too.
  const KeyAdvice advice =
      ExplainKey(*v1::StudyConfig::descriptor(), entry.key, known_);
  // Anchors need a place to be defined in, and editors add $schema.
  const bool is_aside = entry.key.starts_with("x-") || entry.key == "$schema" ||
                        (entry.has_anchor && !advice.resembles_a_key);
  if (!is_aside) translation_.diagnostics().Error(entry.key_at, advice.message);
}

bool IsOneOf(absl::string_view word, std::initializer_list<const char*> words) {
  return std::ranges::any_of(
      words, [&](const char* other) { return Fold(word) == Fold(other); });
}

bool ExpectMap(const Node& node, absl::string_view name,
               Diagnostics& diagnostics) {
  if (!node.is_map() && !node.is_null()) {
    diagnostics.Error(node.at, name, " must be a map, not ", node.Describe(),
                      "; indent its keys below it");
  }
  return node.is_map();
}

Node Extract(Node& map, bool (*wanted)(const Node&)) {
  Node taken = Node::Empty(Node::Kind::kMap, map.at);
  std::vector<Node> kept;
  for (Node& entry : map.children) {
    (wanted(entry) ? taken.children : kept).push_back(std::move(entry));
  }
  map.children = std::move(kept);
  return taken;
}

std::optional<int64_t> IntegerOf(const Value& value) {
  if (!value) return std::nullopt;
  const absl::StatusOr<int64_t> count = ParseInteger(value->text);
  return count.ok() ? std::optional(*count) : std::nullopt;
}

Node Derive(const Node& origin, Node::Kind kind) {
  Node node = Node::Empty(kind, origin.at);
  node.key_at = origin.key_at.origin == nullptr ? origin.at : origin.key_at;
  node.alias = origin.alias;
  return node;
}

Node Derive(const Node& origin, std::string text) {
  Node node = Derive(origin, Node::Kind::kScalar);
  node.text = std::move(text);
  node.plain = false;
  return node;
}

Node Imply(const Node& origin, std::string text) {
  Node node = Derive(origin, std::move(text));
  node.alias.clear();
  return node;
}

void Put(Node& map, absl::string_view path, Value value) {
  if (!value) return;
  const size_t dot = path.find('.');
  const std::string key(path.substr(0, dot));
  if (dot == absl::string_view::npos) return map.Set(key, *std::move(value));
  Node* inner = map.Find(key);
  if (inner == nullptr) {
    inner = &map.Add(key, Derive(*value, Node::Kind::kMap));
    inner->alias.clear();
  }
  Put(*inner, path.substr(dot + 1), std::move(value));
}

std::vector<std::string> TextsOf(const Value& list) {
  std::vector<std::string> texts;
  if (!list) return texts;
  for (const Node& item : list->children) texts.push_back(item.text);
  return texts;
}

}  // namespace kriger::config
