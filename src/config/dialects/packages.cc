#include "config/dialects/packages.h"

#include <string>
#include <utility>

#include "config/paths.h"
#include "config/scalars.h"
#include "os/files.h"
#include "study/locations.h"

namespace kriger::config {

Value ModuleCommand(const Value& module) {
  if (!module) return std::nullopt;
  Node command = Derive(*module, Node::Kind::kList);
  command.children = {Imply(*module, "python"), Imply(*module, "-m"),
                      Imply(*module, module->text)};
  return command;
}

void PutPackagePath(const Value& path, Translation& translation) {
  if (!path) return;
  const std::string folder = os::ResolvePath(
      "/", ResolveLocal(path->text, *path->at.origin).value_or(path->text));
  if (!os::IsDirectory(folder)) {
    translation.diagnostics().Error(
        path->at, path->Describe(),
        " is not a folder; name that of a Python package");
  } else if (!os::Exists(folder + "/__init__.py")) {
    translation.diagnostics().Error(
        path->at, path->Describe(),
        " has no __init__.py, so it is no Python package; add an empty one, or "
        "name the package's own folder");
  }
  Node source = Derive(*path, Node::Kind::kMap);
  if (const std::string parent = os::ParentPath(folder);
      os::Exists(parent + "/setup.py")) {
    Put(source, "uri", Derive(*path, parent));
    translation.Put("job.environment.requirements", Imply(*path, "setup.py"));
  } else {
    Put(source, "uri", Derive(*path, folder));
    Put(source, "keepFolderName", Imply(*path, "true"));
  }
  translation.Put("job.source", std::move(source));
}

void PutPackageUris(Value uris, Translation& translation) {
  if (!uris) return;
  // Unlike job.environment's, these are never names or paths in the source.
  for (Node& item : uris->children) {
    if (!item.is_scalar()) continue;
    item.text = ResolveLocation(item.text, *item.at.origin).value_or(item.text);
  }
  translation.Put("job.environment.packages", std::move(uris));
}

void SettlePackages(Node& job, Diagnostics& diagnostics) {
  const Node* command = job.FindValue("command");
  const bool has_own_code = job.FindValue("source") ||
                            job.FindValue("function") ||
                            job.FindValue("entrypoint") ||
                            (command != nullptr && !command->translated);
  Node* environment = job.Find("environment");
  Node* packages = environment ? environment->Find("packages") : nullptr;
  if (packages == nullptr || packages->children.empty() ||
      !IsOneOf(packages->alias, {"packageUris"})) {
    return;
  }
  if (!has_own_code && command != nullptr && !job.FindValue("workingDir")) {
    const Node& last = packages->children.back();
    job.Set("source", Imply(last, last.text));
    return;
  }
  if (!has_own_code || !packages->at.origin->has_lines) return;
  if (std::erase_if(packages->children, [](const Node& item) {
        return item.translated &&
               (IsUri(item.text) || !FindPlaceholder(item.text).empty());
      }) == 0) {
    return;
  }
  diagnostics.Warn(packages->key_at, "the remote ", packages->alias,
                   " are not installed, since local code runs instead; list "
                   "any that it needs under job.environment.packages");
}

}  // namespace kriger::config
