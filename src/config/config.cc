#include "config/config.h"

#include <optional>
#include <utility>

#include "base/status_macros.h"
#include "config/ai_platform.h"
#include "config/diagnostics.h"
#include "config/node.h"
#include "config/parser.h"
#include "config/reader.h"
#include "config/scalars.h"
#include "config/settings.h"
#include "os/files.h"

namespace kriger::config {
namespace {

// The platform whose job file `root` is, if that is not AI Platform; or null.
const char* OtherDialect(const Node& root) {
  if (root.Find("studySpec") || root.Find("trialJobSpec") ||
      root.Find("workerPoolSpecs")) {
    return "Vertex AI";
  }
  return root.Find("kind") && root.Find("spec") ? "OCI" : nullptr;
}

// The unwrapped tree of `source`, or nothing after an error that hides the
// rest.
std::optional<Node> ReadTree(const Source& source, bool may_be_empty,
                             Diagnostics& diagnostics) {
  const Position start = diagnostics.AddFile(source.name, source.folder);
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
  if (const char* dialect = OtherDialect(*root)) {
    diagnostics.Error(root->at, dialect,
                      " job files are not supported yet; write the search "
                      "space under hyperparameters and the command under job");
    return std::nullopt;
  }
  Unwrap(*root, diagnostics);
  return root;
}

// Returns false after an error.
bool ReplaceHyperparameters(const Source& source, Node& root,
                            Diagnostics& diagnostics) {
  const std::optional<Node> other =
      ReadTree(source, /*may_be_empty=*/false, diagnostics);
  if (!other) return false;
  const Node* block = other->FindValue("hyperparameters");
  if (block == nullptr) {
    diagnostics.Error(other->at,
                      "this file has no hyperparameters block; add one");
    return false;
  }
  for (const Node& entry : other->children) {
    if (&entry == block || entry.is_null()) continue;
    diagnostics.Warn(entry.key_at, entry.key,
                     " has no effect, since only hyperparameters are taken "
                     "from this file");
  }
  root.Set("hyperparameters", *block);
  return true;
}

void ReplaceCommand(const Overrides& overrides, const Origin& file, Node& job,
                    Diagnostics& diagnostics) {
  const Position at =
      diagnostics.AddArgument("the command", overrides.current_folder);
  Node command = Node::Empty(Node::Kind::kList, at);
  for (const std::string& word : overrides.command) {
    command.children.push_back(Node::Text(word, at));
  }
  job.Set("command", std::move(command));
  const Node* folder = job.FindValue("workingDir");
  if (folder == nullptr || folder->at.origin != &file) return;
  if (!folder->text.empty() &&
      ResolveFolder(folder->text, file.folder).value_or("") !=
          overrides.current_folder) {
    diagnostics.Warn(folder->at,
                     "workingDir has no effect, since a command after -- runs "
                     "in the current folder; to choose another, use --set "
                     "job.workingDir=FOLDER");
  }
  job.Set("workingDir", {.at = at});
}

// A command runs where it was written, unless workingDir says otherwise.
void DefaultWorkingDir(Node& job, Diagnostics& diagnostics) {
  const Node* command = job.FindValue("command");
  if (command == nullptr || job.FindValue("workingDir") != nullptr) return;
  if (const Node* null = job.Find("workingDir"); null && null->text == "~") {
    diagnostics.Warn(null->at,
                     "~ alone is null in YAML; for the home folder, write ~/");
  }
  const Position at = command->at;
  job.Set("workingDir", Node::Text(at.origin->folder, at));
}

}  // namespace

absl::StatusOr<Loaded> Load(const Source& source, const Overrides& overrides) {
  Diagnostics diagnostics;
  const bool has_overrides = overrides.hyperparameters ||
                             !overrides.settings.empty() ||
                             !overrides.command.empty();
  std::optional<Node> root = ReadTree(source, has_overrides, diagnostics);
  if (!root || (overrides.hyperparameters &&
                !ReplaceHyperparameters(*overrides.hyperparameters, *root,
                                        diagnostics))) {
    return diagnostics.status();
  }
  for (const std::string& setting : overrides.settings) {
    ApplySetting(setting, overrides.current_folder, *root, diagnostics);
  }
  if (Node* job = JobOf(*root)) {
    if (!overrides.command.empty()) {
      ReplaceCommand(overrides, *root->at.origin, *job, diagnostics);
    }
    DefaultWorkingDir(*job, diagnostics);
  }
  TranslateKeys(*root, diagnostics);
  v1::StudyConfig config = ReadConfig(*std::move(root), diagnostics);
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
