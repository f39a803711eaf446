// Checks where a job's data comes from, and where its outputs go.

#include <map>

#include "re2/re2.h"
#include "study/arguments.h"
#include "study/locations.h"
#include "study/validation_parts.h"

namespace kriger::validation {
namespace {

using Job = v1::JobSpec;

constexpr size_t kMaxInputNameBytes = 200;

// Whether one of two normal paths is the other, or holds it.
bool Overlap(const std::string& a, const std::string& b) {
  return (a + "/").starts_with(b + "/") || (b + "/").starts_with(a + "/");
}

void CheckInputPaths(Job& job, const Place& place) {
  std::map<std::string, std::string> taken;
  for (const std::string& name : SortedKeys(job.input_paths())) {
    std::string& path = job.mutable_input_paths()->at(name);
    const Place entry = place.Key(name);
    if (!job.inputs().contains(name)) {
      entry.Error("there is no input ", Quoted(name), "; ",
                  job.inputs().empty()
                      ? "add it to inputs"
                      : Suggest(name, SortedKeys(job.inputs())));
    } else if (!StaysInside(path) || NormalPath(path) == ".") {
      entry.Error("the input's path ", Quoted(path),
                  " is not within the working folder; give one such as "
                  "data/train");
    } else {
      path = NormalPath(path);
    }
    for (const auto& [other, other_path] : taken) {
      if (!Overlap(path, other_path)) continue;
      entry.Error("the input's path ", Quoted(path), " overlaps that of ",
                  Quoted(other), "; give each a place of its own");
    }
    if (entry.ok()) taken[name] = path;
  }
}

void CheckOutputDir(Job& job, int parallel_trials, const Place& place) {
  std::string& folder = *job.mutable_output_dir();
  if (folder.empty()) return;
  const bool is_absolute = folder.starts_with('/');
  if (IsUri(folder)) {
    place.Error("outputDir ", Quoted(folder),
                " is remote; name the folder that the job writes, and this "
                "place as outputUri");
  } else if (!is_absolute && !StaysInside(folder)) {
    place.Error("outputDir ", Quoted(folder),
                " is outside the working folder; give a path within it, or an "
                "absolute one");
  } else if (parallel_trials > 1 && !is_absolute && !HasSnapshot(job)) {
    place.Warn("parallel trials all write to outputDir ", Quoted(folder),
               "; give the job a source, so that each has its own");
  }
  if (place.ok()) folder = NormalPath(folder);
}

void CheckOutputUri(Job& job, const Place& place) {
  std::string& uri = *job.mutable_output_uri();
  CheckLocation(uri, place.Key("outputUri"));
  // In "remote:/" and "s3://", the slashes say more than that it is a folder.
  if (const size_t last = uri.find_last_not_of('/');
      last != std::string::npos && uri[last] != ':') {
    uri.resize(last + 1);
  }
  if (uri.empty()) job.clear_output_layout();
}

}  // namespace

void CheckAbsolute(std::string& path, const Place& place) {
  if (path.starts_with('/')) {
    while (path.size() > 1 && path.back() == '/') path.pop_back();
  } else if (!path.empty()) {
    place.Error(place.key(), " ", Quoted(path),
                " is relative, with no file to start from; give an absolute "
                "path");
  }
}

void CheckLocation(std::string& location, const Place& place) {
  if (!IsRemote(location)) {
    CheckAbsolute(location, place);
  } else if (location.ends_with("://")) {
    place.Error(place.key(), " ", Quoted(location),
                " names no bucket or host; complete it");
  }
}

void CheckInputs(google::protobuf::Map<std::string, std::string>& inputs,
                 const Place& place) {
  static const LazyRE2 kName = {R"([\pL\pN_][\pL\pM\pN_.-]*)"};
  std::map<std::string, std::string> by_variable;
  for (const std::string& name : SortedKeys(inputs)) {
    const Place entry = place.Key(name);
    const auto [first, is_new] = by_variable.emplace(VariableName(name), name);
    if (name.size() > kMaxInputNameBytes || !RE2::FullMatch(name, *kName)) {
      entry.Error(Quoted(name),
                  " cannot name an input, which also names a folder; use up "
                  "to 200 letters, digits, underscores, dashes and dots, and "
                  "no dash or dot first");
    } else if (!is_new) {
      entry.Error("the inputs ", Quoted(first->second), " and ", Quoted(name),
                  " would share the variable KRIGER_INPUT_", first->first,
                  "; rename one");
    } else if (inputs.at(name).empty()) {
      entry.Error("the input ", Quoted(name),
                  " is empty; give a path or a URI");
    }
    CheckLocation(inputs.at(name), entry);
  }
}

void CheckData(Job& job, int parallel_trials, const Place& place) {
  CheckInputs(*job.mutable_inputs(), place.Key("inputs"));
  CheckInputPaths(job, place.Key("inputPaths"));
  CheckOutputDir(job, parallel_trials, place.Key("outputDir"));
  CheckOutputUri(job, place);
}

}  // namespace kriger::validation
