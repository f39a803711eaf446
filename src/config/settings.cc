// Reads the user's settings.

#include <optional>
#include <utility>

#include "base/status_macros.h"
#include "config/config.h"
#include "config/parser.h"
#include "config/paths.h"
#include "config/reader.h"
#include "os/files.h"
#include "study/locations.h"
#include "study/validation_parts.h"

namespace kriger::config {
namespace {

using validation::Place;
using validation::Quoted;
using validation::SortedKeys;

void CheckUris(internal::Settings& settings, const Place& place) {
  for (const std::string& prefix : SortedKeys(settings.uris())) {
    std::string& target = settings.mutable_uris()->at(prefix);
    const Place entry = place.Key(prefix);
    if (!IsRemote(prefix) && !prefix.starts_with('/')) {
      entry.Error(Quoted(prefix),
                  " is not the start of a URI; write one such as "
                  "gs://my-bucket");
    } else if (target.empty()) {
      entry.Error(Quoted(prefix),
                  " stands for nothing; give a folder, a URI or REMOTE:PATH");
    } else if (!IsRemote(target)) {
      validation::CheckAbsolute(target, entry);
    }
  }
}

void CheckEnvironments(const internal::Settings& settings, const Place& place) {
  for (const std::string& name : SortedKeys(settings.environments())) {
    const v1::EnvironmentSpec& environment = settings.environments().at(name);
    const Place entry = place.Key(name);
    if (!environment.runtime().empty() ||
        !environment.python_version().empty()) {
      const Place key = entry.Key(
          environment.runtime().empty() ? "pythonVersion" : "runtime");
      key.Error(key.key(),
                " would be looked up here again; name the environment with "
                "conda or python");
    }
    validation::CheckEnvironment(environment, /*has_source=*/false, entry);
  }
}

void CheckMachines(const internal::Settings& settings, const Place& place) {
  for (const std::string& name : SortedKeys(settings.machines())) {
    const v1::Resources& machine = settings.machines().at(name);
    if (!machine.machine_type().empty()) {
      place.Key(name)
          .Key("machineType")
          .Error(
              "a machine cannot name another; give its cpus, memory and "
              "gpus");
    }
    validation::CheckResources(machine, place.Key(name));
  }
}

// Also gives each type its usual spelling.
void CheckExecutors(internal::Settings& settings, const Place& place) {
  google::protobuf::Map<std::string, v1::ExecutorSpec> checked;
  for (const std::string& name : SortedKeys(settings.executors())) {
    v1::ExecutorSpec executor = settings.executors().at(name);
    const Place entry = place.Key(name);
    std::string type = name;
    validation::CheckExecutorType(type, entry);
    if (checked.contains(type)) {
      entry.Error("executors has ", type, " twice; keep one");
    } else if (!executor.type().empty() &&
               validation::Fold(executor.type()) != type) {
      entry.Error(Quoted(name), " cannot have the type ",
                  Quoted(executor.type()),
                  "; give it a map of keys, as in slurm: {partition: gpu}");
    }
    executor.clear_type();
    validation::CheckExecutorKeys(executor, entry);
    checked[type] = std::move(executor);
  }
  settings.mutable_executors()->swap(checked);
}

internal::Settings ReadSettings(Node root, Diagnostics& diagnostics) {
  internal::Settings settings;
  std::erase_if(root.children,
                [](const Node& entry) { return entry.key.starts_with("x-"); });
  Locator locator = ReadMessage(std::move(root), settings, diagnostics);
  for (auto& [prefix, target] : *settings.mutable_uris()) {
    ResolveLocation(target, "uris." + prefix, locator);
  }
  for (auto& [name, environment] : *settings.mutable_environments()) {
    ResolveEnvironment(environment, "environments." + name, locator);
  }
  for (auto& [type, executor] : *settings.mutable_executors()) {
    ResolveExecutor(executor, "executors." + type, locator);
  }
  validation::Findings findings;
  const Place place(findings);
  validation::CheckFields(settings, place);
  CheckUris(settings, place.Key("uris"));
  CheckEnvironments(settings, place.Key("environments"));
  CheckMachines(settings, place.Key("machines"));
  CheckExecutors(settings, place.Key("executors"));
  locator.Report(findings.problems);
  return settings;
}

}  // namespace

absl::StatusOr<internal::Settings> LoadSettings(
    const os::Environment& environment, const os::Home& home) {
  const Origin user = {.folder = os::ValueOf(environment, "PWD"),
                       .home = os::ValueOf(environment, "HOME")};
  std::string path = os::ValueOf(environment, "KRIGER_SETTINGS");
  if (path.empty()) {
    path = home.settings_file();
    if (!os::Exists(path)) return internal::Settings();
  }
  ASSIGN_OR_RETURN(path, ResolveLocal(path, user));
  const absl::StatusOr<Source> source = ReadSource(path);
  if (!source.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the settings: ", source.status().message()));
  }
  Diagnostics diagnostics;
  const Position start = diagnostics.AddFile(path, source->folder, user.home);
  std::optional<Node> root = Parse(source->content, start, diagnostics);
  internal::Settings settings;
  if (root && root->is_map()) {
    settings = ReadSettings(*std::move(root), diagnostics);
  } else if (root && !root->is_null()) {
    diagnostics.Error(root->at, "the settings are ", root->Describe(),
                      "; write a map with the keys uris, environments, "
                      "machines and executors");
  }
  RETURN_IF_ERROR(diagnostics.status());
  return settings;
}

}  // namespace kriger::config
