#include "config/parser.h"

#include <yaml.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "config/encoding.h"
#include "config/syntax_errors.h"
#include "study/validation_parts.h"

namespace kriger::config {
namespace {

using validation::Quoted;

constexpr int kMaxDepth = 64;
// These count every copy, so a few nested aliases cannot fill the memory.
constexpr size_t kMaxNodes = 200'000;
constexpr size_t kMaxTextBytes = 8 * kMaxFileBytes;

std::string TextOf(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

// Each method that returns false has reported why.
class Parser {
 public:
  Parser(std::string text, const Position& start, Diagnostics& diagnostics)
      : text_(std::move(text)), start_(start), diagnostics_(diagnostics) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_encoding(&parser_, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(
        &parser_, reinterpret_cast<const unsigned char*>(text_.data()),
        text_.size());
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  bool ReadStream(Node& root) {
    root.at = start_;
    if (!Advance()) return false;
    while (Advance()) {
      if (event_.type == YAML_STREAM_END_EVENT) return true;
      Node document;
      if (!Advance() || !ReadNode(document, 0) || !Advance()) return false;
      if (document.is_null()) continue;
      if (!root.is_null()) {
        return Fail(document.at,
                    "a second document starts here; remove the --- above it, "
                    "or move it to a file of its own");
      }
      root = std::move(document);
    }
    return false;
  }

 private:
  template <typename... Parts>
  bool Fail(const Position& at, const Parts&... parts) {
    diagnostics_.Error(at, parts...);
    return false;
  }

  bool Advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return true;
    ReportSyntaxError(parser_, text_, start_, diagnostics_);
    return false;
  }

  Position Here() const { return PositionOf(event_.start_mark, start_); }

  // Counts `node` and all below it against the limits.
  bool Charge(const Node& node, int depth) {
    text_bytes_ += node.text.size() + node.key.size();
    if (depth > kMaxDepth) {
      return Fail(Here(), "this is nested more than ", kMaxDepth,
                  " levels deep; flatten it");
    }
    if (++nodes_ > kMaxNodes || text_bytes_ > kMaxTextBytes) {
      return Fail(Here(), "with its aliases expanded, the file has more than ",
                  kMaxNodes, " values or ", kMaxTextBytes >> 20,
                  " MiB of text; make it smaller");
    }
    return std::ranges::all_of(node.children, [&](const Node& child) {
      return Charge(child, depth + 1);
    });
  }

  // Reads the node that starts with the present event, up to its last one.
  bool ReadNode(Node& node, int depth) {
    if (event_.type == YAML_ALIAS_EVENT) return ReadAlias(node, depth);
    node.at = Here();
    std::string anchor;
    if (event_.type == YAML_SCALAR_EVENT) {
      const auto& scalar = event_.data.scalar;
      node.text.assign(reinterpret_cast<const char*>(scalar.value),
                       scalar.length);
      node.plain = scalar.style == YAML_PLAIN_SCALAR_STYLE;
      anchor = TextOf(scalar.anchor);
      WarnOfCurlyQuotes(node);
      ApplyTag(TextOf(scalar.tag), node);
    } else if (event_.type == YAML_SEQUENCE_START_EVENT) {
      node.kind = Node::Kind::kList;
      anchor = TextOf(event_.data.sequence_start.anchor);
      ApplyTag(TextOf(event_.data.sequence_start.tag), node);
    } else {
      node.kind = Node::Kind::kMap;
      anchor = TextOf(event_.data.mapping_start.anchor);
      ApplyTag(TextOf(event_.data.mapping_start.tag), node);
    }
    if (!Charge(node, depth)) return false;
    if (node.is_list() && !ReadItems(node, depth + 1)) return false;
    if (node.is_map() && !ReadEntries(node, depth + 1)) return false;
    if (anchor.empty()) return true;
    anchors_[anchor] = node;
    node.has_anchor = true;
    return Charge(node, depth);
  }

  void WarnOfCurlyQuotes(const Node& node) {
    if (node.plain && (absl::StartsWith(node.text, "\u201C") ||
                       absl::StartsWith(node.text, "\u2018"))) {
      diagnostics_.Warn(node.at,
                        "these curly quotes are part of the value; to quote "
                        "it, use straight ones");
    }
  }

  void ApplyTag(const std::string& tag, Node& node) {
    absl::string_view name = tag;
    const bool is_core = absl::ConsumePrefix(&name, "tag:yaml.org,2002:");
    if (tag == "!" || (is_core && name == "str")) {
      node.plain = false;
    } else if (is_core && (name == "int" || name == "float" || name == "bool" ||
                           name == "null" || name == "merge" || name == "seq" ||
                           name == "map" || name == "python/tuple")) {
      node.plain = true;
      if (name == "float" && !node.text.empty() &&
          node.text.find_first_not_of("+-0123456789") == std::string::npos) {
        node.text += ".0";
      }
    } else if (!tag.empty()) {
      diagnostics_.Error(node.at, "the tag ",
                         Quoted(absl::StrCat(is_core ? "!!" : "", name)),
                         " has no meaning here; remove it, or put the value "
                         "in quotes");
    }
  }

  bool ReadAlias(Node& node, int depth) {
    const std::string name = TextOf(event_.data.alias.anchor);
    const auto found = anchors_.find(name);
    if (found == anchors_.end()) {
      return Fail(Here(), "the alias ", Quoted("*" + name),
                  " has no finished anchor before it; define one with &, or "
                  "put the value in quotes");
    }
    if (!Charge(found->second, depth)) return false;
    node = found->second;
    node.at = Here();
    return true;
  }

  bool ReadItems(Node& list, int depth) {
    while (Advance()) {
      if (event_.type == YAML_SEQUENCE_END_EVENT) return true;
      if (!ReadNode(list.children.emplace_back(), depth)) return false;
    }
    return false;
  }

  bool ReadEntries(Node& map, int depth) {
    std::vector<Node> merges;
    while (Advance()) {
      if (event_.type == YAML_MAPPING_END_EVENT) {
        for (Node& source : merges) Merge(std::move(source), map);
        DropRepeatedKeys(map, KeyMatch::kExact, diagnostics_);
        return true;
      }
      Node key;
      Node value;
      if (!ReadNode(key, depth) || !Advance() || !ReadNode(value, depth)) {
        return false;
      }
      if (key.is_map() && value.is_blank() && key.children.size() == 1) {
        return Fail(map.at, Quoted("{{ " + key.children[0].key + " }}"),
                    " is an unexpanded placeholder; put its value here");
      }
      if (!key.is_scalar()) {
        return Fail(key.at, key.Describe(),
                    " cannot be a key; if this is text, put it in quotes");
      }
      value.key_at = key.at;
      if (key.plain && key.text == "<<") {
        merges.push_back(std::move(value));
      } else {
        map.Add(std::move(key.text), std::move(value));
      }
    }
    return false;
  }

  void Merge(Node source, Node& map) {
    if (source.is_scalar()) {
      diagnostics_.Error(source.at, "<< cannot merge ", source.Describe(),
                         "; give it the alias of a map, such as *defaults");
    }
    for (Node& child : source.children) {
      if (source.is_list()) {
        Merge(std::move(child), map);
      } else {
        map.children.emplace_back(std::move(child)).merged = true;
      }
    }
  }

  const std::string text_;
  const Position start_;
  Diagnostics& diagnostics_;
  yaml_parser_t parser_;
  yaml_event_t event_ = {};
  std::map<std::string, Node> anchors_;
  size_t nodes_ = 0;
  size_t text_bytes_ = 0;
};

}  // namespace

std::optional<Node> Parse(absl::string_view bytes, const Position& start,
                          Diagnostics& diagnostics) {
  if (bytes.size() > kMaxFileBytes) {
    diagnostics.Error(start, "the file is larger than ", kMaxFileBytes >> 20,
                      " MiB; check that it is the config");
    return std::nullopt;
  }
  std::optional<std::string> text = DecodeText(bytes, start, diagnostics);
  if (!text) return std::nullopt;
  Node root;
  Parser parser(JsonAsYaml(*std::move(text)), start, diagnostics);
  if (!parser.ReadStream(root)) return std::nullopt;
  return root;
}

void DropRepeatedKeys(Node& map, KeyMatch match, Diagnostics& diagnostics) {
  std::map<std::string, size_t> indices;
  std::vector<Node> kept;
  for (Node& entry : map.children) {
    const auto [found, is_new] = indices.emplace(
        match == KeyMatch::kExact ? entry.key : validation::Fold(entry.key),
        kept.size());
    if (is_new) {
      kept.push_back(std::move(entry));
    } else if (!entry.merged) {
      const Node& first = kept[found->second];
      diagnostics.Error(entry.key_at, "the key ", Quoted(entry.key),
                        " on line ", entry.key_at.line, " repeats ",
                        first.key == entry.key ? "the one" : Quoted(first.key),
                        " on line ", first.key_at.line, "; keep one");
    }
  }
  map.children = std::move(kept);
}

}  // namespace kriger::config
