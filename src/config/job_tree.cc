#include "config/job_tree.h"

#include <initializer_list>
#include <optional>
#include <utility>

#include "config/parser.h"
#include "config/paths.h"
#include "config/shorthands.h"

namespace kriger::config {
namespace {

// Keys that tie are left for validation to refuse.
void KeepPrevailing(Node& map, const std::string& path,
                    std::initializer_list<const char*> rivals,
                    Diagnostics& diagnostics) {
  for (const char* key : rivals) {
    for (const char* other : rivals) {
      const Node* winner = map.FindValue(other);
      const Node* loser = map.FindValue(key);
      if (winner == nullptr || loser == nullptr || !Prevails(*winner, *loser)) {
        continue;
      }
      NoteReplaced(*loser, *winner, path + "." + other, diagnostics);
      map.Set(key, {.at = winner->at});
    }
  }
}

void ReplaceCommand(const Overrides& overrides, Node& job,
                    Diagnostics& diagnostics) {
  const Position at =
      diagnostics.AddArgument("the command", overrides.current_folder);
  Node command = Node::Empty(Node::Kind::kList, at);
  for (const std::string& word : overrides.command) {
    command.children.push_back(Node::Text(word, at));
  }
  job.Set("command", std::move(command));
}

void DropFilesWorkingDir(const Overrides& overrides, const Origin& file,
                         Node& job, Diagnostics& diagnostics) {
  const Node* folder = job.FindValue("workingDir");
  if (folder == nullptr || folder->at.origin != &file) return;
  if (!folder->text.empty() && ResolveLocal(folder->text, file).value_or("") !=
                                   overrides.current_folder) {
    diagnostics.Warn(folder->at,
                     "workingDir has no effect, since a command after -- runs "
                     "in the current folder; to choose another, use --set "
                     "job.workingDir=FOLDER");
  }
  job.Set("workingDir", {.at = folder->at});
}

}  // namespace

Node* JobOf(Node& root) {
  Node* job = root.Find("job");
  if (job == nullptr) job = &root.Add("job", {.at = root.at});
  if (job->is_null()) job->Assign(Node::Empty(Node::Kind::kMap, job->key_at));
  return job->is_map() ? job : nullptr;
}

bool Prevails(const Node& a, const Node& b) {
  return std::pair(a.at.origin->rank, !a.translated) >
         std::pair(b.at.origin->rank, !b.translated);
}

void NoteReplaced(const Node& loser, const Node& winner,
                  const std::string& path, Diagnostics& diagnostics) {
  if (loser.at.origin != winner.at.origin || loser.alias.empty() ||
      loser.is_null()) {
    return;
  }
  diagnostics.Warn(loser.key_at, loser.alias, " has no effect, since ", path,
                   " on line ", winner.key_at.line, " replaces it");
}

void MovePatterns(Node& from, Node& to, Diagnostics& diagnostics) {
  const FieldDescriptor& field =
      *FindField(*v1::JobSpec::descriptor(), "metricPatterns");
  Node* job = from.Find("job");
  std::optional<Node> patterns =
      job ? job->Take("metricPatterns") : std::nullopt;
  if (!patterns) return;
  if (job->children.empty()) from.Take("job");
  Node* target = JobOf(to);
  if (target == nullptr) return;
  ExpandShorthand(*patterns, field, diagnostics);
  if (std::optional<Node> own = target->Take("metricPatterns")) {
    ExpandShorthand(*own, field, diagnostics);
    for (Node& entry : own->children) {
      patterns->children.emplace_back(std::move(entry)).merged = true;
    }
    DropRepeatedKeys(*patterns, KeyMatch::kExact, diagnostics);
  }
  target->Add("metricPatterns", *std::move(patterns));
}

void SettleJob(Node& job, const Overrides& overrides, const Origin& file,
               Diagnostics& diagnostics) {
  if (!overrides.command.empty()) ReplaceCommand(overrides, job, diagnostics);
  KeepPrevailing(job, "job", {"command", "function", "entrypoint"},
                 diagnostics);
  KeepPrevailing(job, "job", {"replicas", "workerPools"}, diagnostics);
  if (Node* environment = job.Find("environment")) {
    KeepPrevailing(*environment, "job.environment",
                   {"conda", "python", "runtime"}, diagnostics);
  }
  if (job.FindValue("source") || job.FindValue("function")) return;
  if (!overrides.command.empty()) {
    DropFilesWorkingDir(overrides, file, job, diagnostics);
  }
}

void DefaultWorkingDir(Node& job, Diagnostics& diagnostics) {
  if (job.FindValue("source") || job.FindValue("function")) return;
  const Node* command = job.FindValue("command");
  if (command == nullptr) command = job.FindValue("entrypoint");
  if (command == nullptr || job.FindValue("workingDir") != nullptr) return;
  if (const Node* null = job.Find("workingDir"); null && null->text == "~") {
    diagnostics.Warn(null->at,
                     "~ alone is null in YAML; for the home folder, write ~/");
  }
  const Position at = command->at;
  job.Set("workingDir", Node::Text(at.origin->folder, at));
}

}  // namespace kriger::config
