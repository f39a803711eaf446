#include "config/node.h"

#include <utility>

#include "study/validation_parts.h"

namespace kriger::config {

Node Node::Text(std::string text, const Position& at) {
  return {.text = std::move(text), .plain = false, .at = at};
}

Node Node::Literal(std::string text) { return {.text = std::move(text)}; }

Node Node::Empty(Kind kind, const Position& at) {
  return {.kind = kind, .at = at};
}

bool Node::is_null() const {
  return is_scalar() && plain &&
         (text.empty() || text == "~" || text == "null" || text == "Null" ||
          text == "NULL");
}

const Node* Node::Find(absl::string_view wanted) const {
  if (!is_map()) return nullptr;
  const std::string folded = validation::Fold(wanted);
  for (const Node& child : children) {
    if (validation::Fold(child.key) == folded) return &child;
  }
  return nullptr;
}

Node* Node::Find(absl::string_view wanted) {
  return const_cast<Node*>(std::as_const(*this).Find(wanted));
}

const Node* Node::FindValue(absl::string_view wanted) const {
  const Node* found = Find(wanted);
  return found == nullptr || found->is_null() ? nullptr : found;
}

std::optional<Node> Node::Take(absl::string_view wanted) {
  Node* found = Find(wanted);
  if (found == nullptr) return std::nullopt;
  Node entry = std::move(*found);
  children.erase(children.begin() + (found - children.data()));
  if (entry.is_null()) return std::nullopt;
  return entry;
}

Node& Node::Add(std::string name, Node value) {
  value.key = std::move(name);
  if (value.key_at.origin == nullptr) value.key_at = value.at;
  return children.emplace_back(std::move(value));
}

void Node::Set(const std::string& name, Node value) {
  if (Node* entry = Find(name)) {
    entry->Assign(std::move(value));
  } else {
    Add(name, std::move(value));
  }
}

void Node::Assign(Node value) {
  value.key = std::move(key);
  if (value.key_at.origin == nullptr) value.key_at = value.at;
  *this = std::move(value);
}

void Node::WrapInList() {
  if (is_list()) return;
  Node list = Empty(Kind::kList, at);
  list.key_at = key_at;
  list.translated = translated;
  list.alias = alias;
  if (!is_null()) list.children.push_back(*this);
  Assign(std::move(list));
}

std::string Node::Describe() const {
  if (is_scalar()) return validation::Quoted(text);
  return is_list() ? "a list" : "a map";
}

}  // namespace kriger::config
