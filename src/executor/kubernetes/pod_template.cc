#include "executor/kubernetes/pod_template.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "executor/kubernetes/names.h"

namespace kriger::executor::kubernetes {
namespace {

template <typename... Parts>
absl::Status Refuse(const Parts&... parts) {
  return absl::InvalidArgumentError(
      absl::StrCat("executor.podTemplate: ", parts...));
}

// The field that tells the items of this list apart, if it is one to be merged.
const char* IdentityIn(const std::string& list) {
  if (list == "volumeMounts") return "mountPath";
  const bool is_named = list == "containers" || list == "initContainers" ||
                        list == "env" || list == "volumes";
  return is_named ? "name" : nullptr;
}

void MergeList(const std::string& list, Json& base, const Json& overlay) {
  const char* const identity = IdentityIn(list);
  for (const Json& item : overlay) {
    const auto same = std::find_if(base.begin(), base.end(), [&](auto& own) {
      return At(own, {identity}) == At(item, {identity});
    });
    if (same == base.end()) {
      base.push_back(item);
    } else if (list == "containers" || list == "initContainers") {
      MergeOver(*same, item);
    } else {
      // A variable or a volume has one source only.
      *same = item;
    }
  }
}

absl::Status CheckMapping(const Json& parent, Keys keys) {
  const Json& value = At(parent, keys);
  if (value.is_null() || value.is_object()) return absl::OkStatus();
  return Refuse(*(keys.end() - 1), " must be a mapping");
}

// A null would take Kriger's own items away.
absl::Status CheckLists(Json& parent, Keys lists) {
  for (const char* key : lists) {
    const Json& list = At(parent, {key});
    if (list.is_null()) {
      parent.erase(key);
    } else if (!list.is_array() ||
               !std::all_of(list.begin(), list.end(),
                            [](auto& item) { return item.is_object(); })) {
      return Refuse(key, " must be a list of mappings");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckContainer(Json& container, const std::string& own_name) {
  RETURN_IF_ERROR(CheckLists(container, {"env", "volumeMounts"}));
  RETURN_IF_ERROR(CheckMapping(container, {"resources"}));
  RETURN_IF_ERROR(CheckMapping(container, {"resources", "limits"}));
  RETURN_IF_ERROR(CheckMapping(container, {"resources", "requests"}));
  const std::string name = TextAt(container, {"name"});
  if (name != own_name) {
    if (container.contains("image")) return absl::OkStatus();
    return Refuse("the container \"", name, "\" has no image; to change the ",
                  "trial's own, name it \"", kTrialContainer, "\"");
  }
  if (container.contains("command") || container.contains("args")) {
    return Refuse("the container \"", name,
                  "\" runs Kriger's command; give yours as job.command");
  }
  return absl::OkStatus();
}

absl::Status CheckSpec(Json& spec) {
  RETURN_IF_ERROR(CheckLists(
      spec, {"containers", "initContainers", "volumes", "tolerations"}));
  if (spec.contains("restartPolicy") && spec["restartPolicy"] != "Never") {
    return Refuse("restartPolicy must be Never: Kriger does the retrying");
  }
  if (spec.contains("containers")) {
    for (Json& container : spec["containers"]) {
      container.emplace("name", kTrialContainer);
      RETURN_IF_ERROR(CheckContainer(container, kTrialContainer));
    }
  }
  if (spec.contains("initContainers")) {
    for (Json& container : spec["initContainers"]) {
      RETURN_IF_ERROR(CheckContainer(container, kInitContainer));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Json> ReadPodTemplate(const std::string& text) {
  if (text.empty()) return Json::object();
  Json pod = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!pod.is_object()) return Refuse("it must be a mapping");
  RETURN_IF_ERROR(CheckMapping(pod, {"metadata", "labels"}));
  RETURN_IF_ERROR(CheckMapping(pod, {"metadata", "annotations"}));
  for (const auto& label : At(pod, {"metadata", "labels"}).items()) {
    if (absl::StartsWith(label.key(), "kriger/")) {
      return Refuse("the label ", label.key(), " is Kriger's");
    }
  }
  if (At(pod, {"spec"}).is_object()) RETURN_IF_ERROR(CheckSpec(pod["spec"]));
  return pod;
}

void MergeOver(Json& base, const Json& overlay) {
  if (!base.is_object()) base = Json::object();
  for (const auto& [key, value] : overlay.items()) {
    if (value.is_null()) {
      base.erase(key);
    } else if (value.is_object()) {
      MergeOver(base[key], value);
    } else if (value.is_array() && base[key].is_array() &&
               IdentityIn(key) != nullptr) {
      MergeList(key, base[key], value);
    } else {
      base[key] = value;
    }
  }
}

}  // namespace kriger::executor::kubernetes
