#include "config/config.h"

#include <optional>
#include <utility>

#include "base/status_macros.h"
#include "config/assignment.h"
#include "config/diagnostics.h"
#include "config/dialects/dialect.h"
#include "config/dialects/translation.h"
#include "config/job_tree.h"
#include "config/node.h"
#include "config/parser.h"
#include "config/reader.h"
#include "os/files.h"

namespace kriger::config {
namespace {

// The map in `source`, or nothing after an error that hides the rest.
std::optional<Node> ReadTree(const Source& source, bool may_be_empty,
                             Diagnostics& diagnostics) {
  const Position start =
      source.has_lines ? diagnostics.AddFile(source.name, source.folder)
                       : diagnostics.AddArgument(source.name, source.folder);
  std::optional<Node> root = Parse(source.content, start, diagnostics);
  if (!root) return std::nullopt;
  if (root->is_null() && may_be_empty) {
    return Node::Empty(Node::Kind::kMap, start);
  }
  if (!root->is_map()) {
    diagnostics.Error(root->at, "the config is ",
                      root->is_null() ? "empty" : root->Describe(),
                      "; write a map with the keys hyperparameters and job");
    return std::nullopt;
  }
  return root;
}

// Returns false after an error.
bool ReplaceHyperparameters(const Source& source, Node& root,
                            Diagnostics& diagnostics) {
  std::optional<Node> other =
      ReadTree(source, /*may_be_empty=*/false, diagnostics);
  if (!other) return false;
  const Dialect& dialect = Unwrap(*other, diagnostics);
  // An objective that is only printed cannot be tuned without its pattern.
  MovePatterns(*other, root, diagnostics);
  std::erase_if(other->children, [&](const Node& entry) {
    if (IsAboutTuning(entry)) return false;
    if (entry.is_null()) return true;
    diagnostics.Warn(entry.key_at, entry.key,
                     " has no effect, since only hyperparameters are taken "
                     "from this file");
    return true;
  });
  Translation(dialect, diagnostics).Run(*other);
  std::optional<Node> block = other->Take("hyperparameters");
  if (!block) {
    diagnostics.Error(other->at,
                      "this file has no hyperparameters block; add one");
    return false;
  }
  root.Take("studySpec");
  root.Set("hyperparameters", *std::move(block));
  return true;
}

void ApplyAssignments(const Overrides& overrides, bool own_keys, Node& root,
                      Diagnostics& diagnostics) {
  for (const std::string& assignment : overrides.settings) {
    if (AssignsOwnKey(assignment) != own_keys) continue;
    ApplyAssignment(assignment, overrides.current_folder, root, diagnostics);
  }
}

}  // namespace

absl::StatusOr<Loaded> Load(const Source& source, const Overrides& overrides) {
  Diagnostics diagnostics;
  const bool has_overrides = overrides.hyperparameters ||
                             !overrides.settings.empty() ||
                             !overrides.command.empty();
  std::optional<Node> root = ReadTree(source, has_overrides, diagnostics);
  if (!root) return diagnostics.status();
  Translation translation(Unwrap(*root, diagnostics), diagnostics);
  if (overrides.hyperparameters &&
      !ReplaceHyperparameters(*overrides.hyperparameters, *root, diagnostics)) {
    return diagnostics.status();
  }
  // A vendor's key changes the file, and one of ours its translation.
  ApplyAssignments(overrides, /*own_keys=*/false, *root, diagnostics);
  translation.Run(*root);
  ApplyAssignments(overrides, /*own_keys=*/true, *root, diagnostics);
  if (Node* job = JobOf(*root)) {
    if (!overrides.allows_job &&
        (!job->children.empty() || !overrides.command.empty()))
      return absl::PermissionDeniedError("it has a job");
    SettleJob(*job, overrides, *root->at.origin, diagnostics);
  }
  translation.Finish(*root);
  if (Node* job = JobOf(*root)) DefaultWorkingDir(*job, diagnostics);
  v1::StudyConfig config =
      ReadConfig(*std::move(root), overrides.machines, diagnostics);
  RETURN_IF_ERROR(diagnostics.status());
  return Loaded{std::move(config), diagnostics.warnings()};
}

absl::StatusOr<Source> ReadSource(const std::string& path) {
  // One byte more than the limit, so that Load can tell that it was passed.
  absl::StatusOr<std::string> content =
      os::ReadFile(path, /*offset=*/0, kMaxFileBytes + 1);
  if (!content.ok()) {
    return absl::InvalidArgumentError(content.status().message());
  }
  ASSIGN_OR_RETURN(const std::string current, os::CurrentDirectory());
  const std::string absolute = os::ResolvePath(current, path);
  // A pipe such as /dev/stdin or <(...) has no folder of its own.
  const bool is_stream = absolute == "/dev/stdin" ||
                         absolute.starts_with("/dev/fd/") ||
                         absolute.starts_with("/proc/self/fd/");
  return Source{.content = *std::move(content),
                .name = path,
                .folder = is_stream ? current : os::ParentPath(absolute)};
}

}  // namespace kriger::config
