// A config file as a tree that keeps each scalar's spelling and position.

#ifndef KRIGER_CONFIG_NODE_H_
#define KRIGER_CONFIG_NODE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace kriger::config {

// A file, or a part of the command line.
struct Origin {
  std::string name;
  // Where its relative paths start.
  std::string folder;
  // What ~ stands for, if not this process's home.
  std::string home;
  // An origin overrides those of lower rank.
  int rank = 0;
  bool has_lines = true;
};

struct Position {
  const Origin* origin = nullptr;
  int line = 1;
  int column = 1;
};

struct Node {
  enum class Kind { kScalar, kList, kMap };

  static Node Text(std::string text, const Position& at = {});
  static Node Literal(std::string text);
  static Node Empty(Kind kind, const Position& at = {});

  bool is_scalar() const { return kind == Kind::kScalar; }
  bool is_list() const { return kind == Kind::kList; }
  bool is_map() const { return kind == Kind::kMap; }
  // Whether nothing at all was written.
  bool is_blank() const { return is_scalar() && plain && text.empty(); }
  // Whether it is blank, or an unquoted null or ~.
  bool is_null() const;

  // A map's entry, in any letter case and with any separators; or null.
  const Node* Find(absl::string_view wanted) const;
  Node* Find(absl::string_view wanted);
  // As Find, but a null entry counts as missing.
  const Node* FindValue(absl::string_view wanted) const;
  // Removes the entry that Find gives, and returns it unless it is null.
  std::optional<Node> Take(absl::string_view wanted);
  // Adds an entry to a map.
  Node& Add(std::string name, Node value);
  // Adds an entry, or replaces the one that Find gives.
  void Set(const std::string& name, Node value);
  // Gives this entry another value, and keeps its key.
  void Assign(Node value);
  // Makes anything but a list the one item of a list, and null an empty list.
  void WrapInList();

  // "a list", "a map", or the text in quotes.
  std::string Describe() const;

  Kind kind = Kind::kScalar;
  std::string text;
  // Unquoted, so that it may stand for a number, a truth value or null.
  bool plain = true;
  Position at;
  // A list's items, or a map's entries.
  std::vector<Node> children;
  bool has_anchor = false;

  // For a map's entry.
  std::string key;
  Position key_at;
  // Whether `<<` brought it in, so that it yields to the map's own entries.
  bool merged = false;

  // Whether it stands for a vendor's key.
  bool translated = false;
  // The user's name for its key, if that may be another than `key`.
  std::string alias;
  // A warning that is given if nothing replaces this node.
  std::string remark;
};

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_NODE_H_
