// Takes a vendor's file apart, and builds Kriger's keys from the parts.

#ifndef KRIGER_CONFIG_DIALECTS_VENDOR_BLOCK_H_
#define KRIGER_CONFIG_DIALECTS_VENDOR_BLOCK_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "config/diagnostics.h"
#include "config/node.h"

namespace kriger::config {

class Translation;

// What a key has, unless it is missing or null.
using Value = std::optional<Node>;

// A map of a vendor's file. The keys that nobody has asked for when it goes out
// of scope are reported as unknown.
class VendorBlock {
 public:
  // `prefix` goes before its keys in the list of ignored ones.
  VendorBlock(Value map, std::string prefix, Translation& translation);
  VendorBlock(const VendorBlock&) = delete;
  VendorBlock& operator=(const VendorBlock&) = delete;
  ~VendorBlock();

  // Whether the file has this block, even if empty.
  bool exists() const { return exists_; }
  bool Has(const char* key) const { return map_.FindValue(key) != nullptr; }
  // An empty node at the block's key, which names it.
  Node Self() const;

  // The value, whose alias is the key as the user has spelt it.
  Value Take(const char* key);
  // A scalar; an empty one counts as missing.
  Value TakeText(const char* key);
  // A list without blank items. A lone item needs no brackets.
  Value TakeList(const char* key);
  bool TakeFlag(const char* key);
  VendorBlock TakeBlock(const char* key);

  // For keys that mean nothing outside the vendor's cloud.
  void Ignore(std::initializer_list<const char*> keys);
  // For a key that would change the result. An empty value may stay.
  void Refuse(const char* key, absl::string_view mend);
  // After an error that makes the other keys no news.
  void Discard() { map_.children.clear(); }

 private:
  void ReportUnknown(const Node& entry) const;

  Node map_;
  bool exists_ = false;
  const std::string prefix_;
  Translation& translation_;
  std::vector<std::string> known_;
};

// Whether `word` is one of `words`, in any letter case and with any separators.
bool IsOneOf(absl::string_view word, std::initializer_list<const char*> words);

// Whether `node` is a map. Anything else but null is an error.
bool ExpectMap(const Node& node, absl::string_view name,
               Diagnostics& diagnostics);

// Removes the entries that are `wanted` from `map`, and returns them as a map.
Node Extract(Node& map, bool (*wanted)(const Node&));

// The whole number in `value`. What is none is reported where it is read.
std::optional<int64_t> IntegerOf(const Value& value);

// A scalar, or an empty list or map, that stands for `origin` in messages.
Node Derive(const Node& origin, std::string text);
Node Derive(const Node& origin, Node::Kind kind);
// A scalar that `origin` implies, but that its key does not name.
Node Imply(const Node& origin, std::string text);

// Puts `value`, if there is one, at a path such as "resources.gpus" in `map`.
void Put(Node& map, absl::string_view path, Value value);

// The texts of a list, or none.
std::vector<std::string> TextsOf(const Value& list);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_DIALECTS_VENDOR_BLOCK_H_
