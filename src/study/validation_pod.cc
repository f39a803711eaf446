// Checks the outline of a pod template. The cluster checks the rest.

#include "nlohmann/json.hpp"
#include "study/validation_parts.h"

namespace kriger::validation {
namespace {

using Json = nlohmann::json;

// With the config's own levels above it, it can still be printed and read back.
constexpr int kMaxDepth = 24;

// The template within a Pod or a PodTemplate.
Json Unwrap(Json object, const Place& place) {
  if (!object.contains("kind") && !object.contains("apiVersion")) return object;
  const Json kind = object.value("kind", Json("Pod"));
  if (kind == "PodTemplate") return object.value("template", Json::object());
  if (kind != "Pod") {
    place.Error("podTemplate has the kind ", kind.dump(),
                "; give a Pod, a PodTemplate, or just the metadata and the "
                "spec of a pod");
    return Json::object();
  }
  for (const char* key : {"apiVersion", "kind", "status"}) object.erase(key);
  // The rest names the one pod that the file describes.
  if (const Json metadata = object.value("metadata", Json());
      metadata.is_object()) {
    object.erase("metadata");
    for (const char* key : {"labels", "annotations"}) {
      if (metadata.contains(key)) object["metadata"][key] = metadata[key];
    }
  }
  return object;
}

void CheckPart(const std::string& key, const Json& value, const Place& place) {
  if (key == "metadata" || key == "spec") {
    if (value.is_object()) return;
    place.Error("podTemplate's ", key,
                " must be a map; write 'key: value' lines under it");
  } else if (key == "labels" || key == "annotations") {
    place.Error("podTemplate has ", key, " at its top; it goes under metadata");
  } else {
    place.Error("podTemplate has ", Quoted(key),
                " at its top, where only metadata and spec belong; keys such "
                "as nodeSelector and containers go under spec");
  }
}

void CheckContainers(const Json& spec, const Place& place) {
  for (const char* key : {"containers", "initContainers"}) {
    const Json list = spec.value(key, Json());
    if (list.is_null() || list.is_array()) continue;
    place.Error("podTemplate's spec.", key,
                " must be a list; start each container with '- '");
  }
}

}  // namespace

void CheckPodTemplate(std::string& text, const Place& place) {
  if (text.empty()) return;
  bool too_deep = false;
  const auto watch_depth = [&](int depth, Json::parse_event_t, Json&) {
    too_deep = too_deep || depth > kMaxDepth;
    return !too_deep;
  };
  Json json = Json::parse(text, watch_depth, /*allow_exceptions=*/false);
  if (too_deep) {
    return place.Error("podTemplate is nested more than ", kMaxDepth,
                       " levels deep; flatten it");
  }
  if (json.is_object()) json = Unwrap(std::move(json), place);
  if (!json.is_object()) {
    return place.Error(
        "podTemplate ", Quoted(text),
        " is not a map with metadata and spec; write one such "
        "as {\"spec\": {\"nodeSelector\": {\"gpu\": \"a100\"}}}");
  }
  // A key with nothing under it would delete all of Kriger's own part.
  for (const char* key : {"metadata", "spec"}) {
    if (json.value(key, Json()).is_null()) json.erase(key);
  }
  for (const auto& [key, value] : json.items()) CheckPart(key, value, place);
  if (!place.ok()) return;
  CheckContainers(json.value("spec", Json::object()), place);
  text = json.empty() ? "" : json.dump();
}

}  // namespace kriger::validation
