#include "config/assignment.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "config/executor_tree.h"
#include "config/keys.h"
#include "config/parser.h"
#include "config/shorthands.h"
#include "kriger/v1/config.pb.h"
#include "study/validation_parts.h"

namespace kriger::config {
namespace {

constexpr int kMaxSteps = 16;

// Takes the next step off `path`: "a" from "a.b" or "a[0]", "0" from "[0].b".
absl::string_view TakeStep(absl::string_view& path) {
  const bool bracketed = absl::ConsumePrefix(&path, "[");
  const absl::string_view step =
      path.substr(0, path.find_first_of(bracketed ? "]" : ".["));
  path.remove_prefix(step.size());
  if (bracketed) absl::ConsumePrefix(&path, "]");
  absl::ConsumePrefix(&path, ".");
  return step;
}

// The KEY of KEY=VALUE, without the wrapper that a file may leave out.
absl::string_view PathOf(absl::string_view assignment) {
  const absl::string_view path =
      absl::StripAsciiWhitespace(assignment.substr(0, assignment.find('=')));
  absl::string_view rest = path;
  const bool is_wrapped =
      validation::Fold(TakeStep(rest)) == "traininginput" && !rest.empty();
  return is_wrapped ? rest : path;
}

// Walks down the tree, beside the schema, making the levels that are missing.
class Walker {
 public:
  // `value` is what will be put there.
  Walker(const Position& at, Node& value, Diagnostics& diagnostics)
      : at_(at), value_(value), diagnostics_(diagnostics) {}

  // The node at `path`, or null after an error.
  Node* Walk(Node& root, absl::string_view path) {
    Node* node = &root;
    const Descriptor* block = v1::StudyConfig::descriptor();
    for (int steps = 0; node != nullptr && !path.empty(); ++steps) {
      const absl::string_view key = TakeStep(path);
      if (key.empty() || steps == kMaxSteps) {
        diagnostics_.Error(at_,
                           "this is not a key; write a path such as "
                           "hyperparameters.maxTrials");
        return nullptr;
      }
      const FieldDescriptor* field = block ? FindField(*block, key) : nullptr;
      block = field ? field->message_type() : nullptr;
      node = &Entry(*node, key, KeyMatch::kAnySpelling);
      if (path.empty()) break;
      if (field == nullptr) {
        // A vendor's key has no schema, but its value shows what it is.
        if (node->is_list() || path[0] == '[') {
          node = Item(*node, TakeStep(path));
        }
        continue;
      }
      ExpandShorthand(*node, *field, diagnostics_);
      if (field->is_map()) {
        // A name such as model.depth is one key.
        return &Entry(*node, path[0] == '[' ? TakeStep(path) : path,
                      KeyMatch::kExact);
      }
      if (block == v1::ParameterSpec::descriptor()) {
        node = Parameter(*node, path);
      } else if (block == v1::MetricConstraint::descriptor()) {
        node = Limit(*node, path);
      } else if (field->is_repeated()) {
        node = Item(*node, TakeStep(path));
      }
    }
    return node;
  }

 private:
  Node& Entry(Node& map, absl::string_view key, KeyMatch match) const {
    if (!map.is_map()) map.Assign(Node::Empty(Node::Kind::kMap, at_));
    Node* found = match == KeyMatch::kExact ? nullptr : map.Find(key);
    for (Node& entry : map.children) {
      if (found == nullptr && entry.key == key) found = &entry;
    }
    return found != nullptr ? *found : map.Add(std::string(key), {.at = at_});
  }

  // Takes a parameter's name, which may have dots, off `path`. A whole
  // parameter need not repeat its name, and is added if it is new.
  Node* Parameter(Node& list, absl::string_view& path) const {
    list.WrapInList();
    const size_t dot = path.rfind('.');
    const bool sets_key =
        dot != absl::string_view::npos &&
        FindField(*v1::ParameterSpec::descriptor(), path.substr(dot + 1));
    const bool is_whole = !sets_key && path[0] != '[' &&
                          !absl::ascii_isdigit(path[0]) && value_.is_map();
    if (is_whole && value_.Find("parameterName") == nullptr) {
      value_.Add("parameterName", Node::Text(std::string(path), at_));
    }
    Node* longest = nullptr;
    size_t length = 0;
    for (Node& item : list.children) {
      const Node* name = item.FindValue("parameterName");
      absl::string_view rest = path;
      if (name != nullptr && name->text.size() > length &&
          absl::ConsumePrefix(&rest, name->text) &&
          (rest.empty() || (!is_whole && rest[0] == '.'))) {
        longest = &item;
        length = name->text.size();
      }
    }
    if (longest == nullptr && !is_whole) return Item(list, TakeStep(path));
    path.remove_prefix(is_whole ? path.size()
                                : std::min(length + 1, path.size()));
    return longest != nullptr ? longest
                              : &list.children.emplace_back(Node{.at = at_});
  }

  // Takes a metric's name, which may have dots, off `path`. Any metric can be
  // given a limit, so one that has none yet is added.
  Node* Limit(Node& list, absl::string_view& path) const {
    if (path[0] == '[' || absl::ascii_isdigit(path[0])) {
      return Item(list, TakeStep(path));
    }
    list.WrapInList();
    const size_t dot = path.rfind('.');
    const bool sets_key =
        dot != absl::string_view::npos &&
        FindField(*v1::MetricConstraint::descriptor(), path.substr(dot + 1));
    const std::string metric(sets_key ? path.substr(0, dot) : path);
    path.remove_prefix(sets_key ? dot + 1 : path.size());
    const bool is_whole = !sets_key && value_.is_map();
    if (is_whole && value_.Find("metricId") == nullptr) {
      value_.Add("metricId", Node::Text(metric, at_));
    }
    const bool exists = std::ranges::any_of(list.children, [&](Node& item) {
      const Node* name = item.FindValue("metricId");
      return name != nullptr && name->text == metric;
    });
    if (exists || (!sets_key && !is_whole)) return Item(list, metric);
    Node& added =
        list.children.emplace_back(Node::Empty(Node::Kind::kMap, at_));
    added.Add("metricId", Node::Text(metric, at_));
    return &added;
  }

  // An item by its index, or by its name.
  Node* Item(Node& list, absl::string_view step) const {
    list.WrapInList();
    std::vector<std::string> names;
    for (Node& item : list.children) {
      const Node* name = item.FindValue("parameterName");
      if (name == nullptr) name = item.FindValue("parameterId");
      if (name == nullptr) name = item.FindValue("metricId");
      if (name != nullptr && name->text == step) return &item;
      if (name != nullptr) names.push_back(name->text);
    }
    const size_t size = list.children.size();
    if (size_t index = 0; absl::SimpleAtoi(step, &index) && index <= size) {
      if (index == size) list.children.push_back({.at = at_});
      return &list.children[index];
    }
    diagnostics_.Error(
        at_, list.key, " has no item ", validation::Quoted(step), "; ",
        size == 0       ? "it is empty, so set the whole list, or its item 0"
        : names.empty() ? absl::StrCat("use an index from 0 to ", size)
                        : validation::Suggest(step, names));
    return nullptr;
  }

  const Position at_;
  Node& value_;
  Diagnostics& diagnostics_;
};

}  // namespace

bool AssignsOwnKey(absl::string_view assignment) {
  absl::string_view path = PathOf(assignment);
  return FindField(*v1::StudyConfig::descriptor(), TakeStep(path)) != nullptr;
}

void ApplyAssignment(absl::string_view assignment, const std::string& folder,
                     Node& root, Diagnostics& diagnostics) {
  const size_t equals = assignment.find('=');
  const absl::string_view key =
      absl::StripAsciiWhitespace(assignment.substr(0, equals));
  const Position at =
      diagnostics.AddArgument("--set " + Abbreviate(key, 200), folder);
  if (equals == absl::string_view::npos || key.empty()) {
    diagnostics.Error(at,
                      "this is not KEY=VALUE; write it as in "
                      "hyperparameters.maxTrials=50");
    return;
  }
  std::optional<Node> value =
      Parse(assignment.substr(equals + 1), at, diagnostics);
  if (!value) return;
  Node* node = Walker(at, *value, diagnostics).Walk(root, PathOf(assignment));
  if (node == nullptr) return;
  if (validation::Fold(PathOf(assignment)) == "job.executor") {
    LayOverExecutor(*std::move(value), *node);
  } else {
    node->Assign(*std::move(value));
  }
}

}  // namespace kriger::config
