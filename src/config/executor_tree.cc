#include "config/executor_tree.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/numbers.h"
#include "config/config.h"
#include "config/parser.h"
#include "config/paths.h"
#include "config/scalars.h"
#include "re2/re2.h"
#include "study/validation_parts.h"

namespace kriger::config {
namespace {

// `word` without the quotes and backslashes that a shell would remove.
std::string Unquote(const std::string& word) {
  static const LazyRE2 kPart = {
      R"re((?s)'([^']*)'|"((?:\\.|[^"\\])*)"|\\\n|\\(.)|(.))re"};
  static const LazyRE2 kEscape = {R"(\\\n|\\(["\\$`]))"};
  std::string text;
  re2::StringPiece rest = word;
  for (std::string single, twin, escaped, plain;
       RE2::Consume(&rest, *kPart, &single, &twin, &escaped, &plain);) {
    RE2::GlobalReplace(&twin, *kEscape, R"(\1)");
    absl::StrAppend(&text, single, twin, escaped, plain);
  }
  return text;
}

// Splits as a shell does, and expands nothing. Lines from a batch script may
// keep their #SBATCH.
void SplitOptions(Node& value, Diagnostics& diagnostics) {
  static const LazyRE2 kGap = {R"((?:\s|\x{A0}|\\\n|#SBATCH\b|#.*)*)"};
  static const LazyRE2 kWord = {
      R"re((?s)((?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s\x{A0}'"\\])+))re"};
  Node list = Node::Empty(Node::Kind::kList, value.at);
  re2::StringPiece rest = value.text;
  for (std::string word;
       RE2::Consume(&rest, *kGap) && RE2::Consume(&rest, *kWord, &word);) {
    list.children.push_back(Node::Text(Unquote(word), value.at));
  }
  if (!rest.empty()) {
    diagnostics.Error(value.at, value.key, ": ", value.Describe(),
                      " ends within quotes or after a backslash; close them, "
                      "or write a list with an item for each word");
    list.children.clear();
  }
  value.Assign(std::move(list));
}

// What the text or the file in `value` holds, or nothing after an error.
std::optional<Node> ReadPodTemplate(const Node& value,
                                    Diagnostics& diagnostics) {
  const Origin& origin = *value.at.origin;
  if (absl::StartsWith(absl::StripLeadingAsciiWhitespace(value.text), "{") ||
      absl::StrContains(value.text, '\n')) {
    return Parse(value.text, value.at, diagnostics);
  }
  const absl::StatusOr<std::string> path = ResolveLocal(value.text, origin);
  const absl::StatusOr<Source> source =
      path.ok() ? ReadSource(*path) : path.status();
  if (!source.ok()) {
    diagnostics.Error(value.at, "podTemplate: ", source.status().message(),
                      "; give a map, or the path of a YAML or JSON file");
    return std::nullopt;
  }
  return Parse(source->content,
               diagnostics.AddFile(source->name, source->folder, origin.home),
               diagnostics);
}

void ExpandPodTemplate(Node& value, Diagnostics& diagnostics) {
  std::optional<Node> tree = value;
  if (value.is_scalar()) tree = ReadPodTemplate(value, diagnostics);
  if (tree && !tree->is_map()) {
    diagnostics.Error(tree->at, "the pod template is ",
                      tree->is_null() ? "empty" : tree->Describe(),
                      "; write a map with the keys metadata and spec");
  }
  if (!tree || !tree->is_map()) tree = Node::Empty(Node::Kind::kMap, value.at);
  value.Assign(*std::move(tree));
}

// Kriger's bare numbers are seconds, and Slurm's are minutes.
void RequireUnit(Node& value, Diagnostics& diagnostics) {
  if (!ParseNumber(value.text)) return;
  diagnostics.Error(value.at, "timeLimit: ", value.Describe(),
                    " has no unit; write one such as 90m, 12h or 1-12:00:00");
  value.Assign(Node::Text("1m", value.at));
}

// Kubernetes refuses a number or a truth value where it wants text, and reads
// a mode such as 0644 as octal.
void SettleTypes(Node& node, bool is_text) {
  static const LazyRE2 kText = {"name|key|value|image|.*Name"};
  static const LazyRE2 kHoldsText = {
      "labels|annotations|nodeSelector|matchLabels|values|command|args"};
  static const LazyRE2 kOctal = {"0o?([0-7]+)"};
  for (Node& child : node.children) {
    SettleTypes(child, RE2::FullMatch(node.key, *kHoldsText));
  }
  if (!node.is_scalar() || !node.plain || node.is_null()) return;
  if (is_text || RE2::FullMatch(node.key, *kText)) {
    node.plain = false;
  } else if (int number = 0;
             RE2::FullMatch(node.text, *kOctal, RE2::Octal(&number))) {
    node.text = absl::StrCat(number);
  }
}

}  // namespace

void ExpandExecutor(Node& executor) {
  if (!executor.is_scalar() || executor.is_null()) return;
  Node block = Node::Empty(Node::Kind::kMap, executor.at);
  if (std::ranges::count(validation::ContainerEngines(),
                         validation::Fold(executor.text)) > 0) {
    block.Add("type", Node::Text("container", executor.at));
    block.Add("engine", executor);
  } else {
    block.Add("type", executor);
  }
  executor.Assign(std::move(block));
}

void LayOverExecutor(Node changes, Node& executor) {
  ExpandExecutor(changes);
  ExpandExecutor(executor);
  if (changes.is_map() && executor.is_map()) {
    for (Node& entry : executor.children) {
      changes.children.emplace_back(std::move(entry)).merged = true;
    }
  }
  executor.Assign(std::move(changes));
}

void ExpandExecutorKey(Node& value, const FieldDescriptor& field,
                       Diagnostics& diagnostics) {
  if (IsPodTemplate(field)) {
    if (value.is_scalar() && value.text.empty()) return;
    ExpandPodTemplate(value, diagnostics);
  } else if (value.is_scalar() && field.name().ends_with("_options")) {
    SplitOptions(value, diagnostics);
  } else if (value.is_scalar() && field.name() == "time_limit") {
    RequireUnit(value, diagnostics);
  }
}

bool IsPodTemplate(const FieldDescriptor& field) {
  return field.name() == "pod_template";
}

std::string PodTemplateJson(Node map) {
  SettleTypes(map, /*is_text=*/false);
  return TypedValue(map).json_value();
}

}  // namespace kriger::config
