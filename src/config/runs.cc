// Reads a list of runs.

#include <optional>
#include <utility>

#include "base/status_macros.h"
#include "config/config.h"
#include "config/parser.h"
#include "config/paths.h"
#include "config/reader.h"

namespace kriger::config {
namespace {

// Gives UbiOps' `key` of `run` our name, if that is free.
void Rename(Node& run, const char* key, const char* ours,
            Diagnostics& diagnostics) {
  std::optional<Node> entry = run.Take(key);
  if (!entry) return;
  if (const Node* rival = run.FindValue(ours)) {
    diagnostics.Error(entry->key_at, entry->key, " means the same as ", ours,
                      " on line ", rival->key_at.line, "; keep one");
    return;
  }
  entry->alias = entry->key;
  run.Set(ours, *std::move(entry));
}

void MoveTrainingData(Node& run, Diagnostics& diagnostics) {
  std::optional<Node> data = run.Take("training_data");
  if (!data) return;
  if (run.FindValue("inputs") == nullptr) {
    run.Set("inputs", Node::Empty(Node::Kind::kMap, data->key_at));
  }
  if (Node& inputs = *run.Find("inputs"); inputs.is_map()) {
    inputs.Add("training_data", *std::move(data));
    DropRepeatedKeys(inputs, KeyMatch::kExact, diagnostics);
  }
}

v1::RunSpec ReadRun(Node item, Diagnostics& diagnostics) {
  v1::RunSpec run;
  if (!item.is_map()) {
    diagnostics.Error(item.at, "a run must be a map, not ", item.Describe(),
                      "; write one such as {name: small, params: {lr: 0.1}}");
    return run;
  }
  DropRepeatedKeys(item, KeyMatch::kAnySpelling, diagnostics);
  Rename(item, "parameters", "params", diagnostics);
  Rename(item, "training_code", "source", diagnostics);
  MoveTrainingData(item, diagnostics);
  Locator locator = ReadMessage(std::move(item), run, diagnostics);
  ResolveRun(run, locator);
  locator.Report(CheckAndNormalize(run));
  return run;
}

// The list that `root` is, or has under `runs`. Any other map is one run.
Node ListOfRuns(Node root, Diagnostics& diagnostics) {
  if (root.Find("runs") != nullptr) {
    const Position at = root.at;
    Node list = root.Take("runs").value_or(Node{.at = at});
    for (const Node& other : root.children) {
      if (other.has_anchor || other.key.starts_with("x-")) continue;
      diagnostics.Error(other.key_at, "unknown key '", other.key,
                        "'; beside runs there are none, so put it in each run");
    }
    root = std::move(list);
  }
  root.WrapInList();
  return root;
}

}  // namespace

absl::StatusOr<std::vector<v1::RunSpec>> LoadRuns(const Source& source) {
  Diagnostics diagnostics;
  const Position start = diagnostics.AddFile(source.name, source.folder);
  std::optional<Node> root = Parse(source.content, start, diagnostics);
  if (!root) return diagnostics.status();
  Node list = ListOfRuns(*std::move(root), diagnostics);
  if (list.children.empty()) {
    diagnostics.Error(list.at,
                      "there are no runs; list them, as in `- {name: small, "
                      "params: {lr: 0.1}}`");
  }
  std::vector<v1::RunSpec> runs;
  for (Node& item : list.children) {
    if (diagnostics.is_flooded()) break;
    runs.push_back(ReadRun(std::move(item), diagnostics));
  }
  RETURN_IF_ERROR(diagnostics.status());
  return runs;
}

}  // namespace kriger::config
