// Reading Kubernetes' objects, where any field may be absent. Nothing throws.

#ifndef KRIGER_EXECUTOR_KUBERNETES_JSON_H_
#define KRIGER_EXECUTOR_KUBERNETES_JSON_H_

#include <initializer_list>
#include <string>
#include <vector>

#include "nlohmann/json.hpp"

namespace kriger::executor::kubernetes {

using Json = nlohmann::json;
using Keys = std::initializer_list<const char*>;

// Null if there is nothing under these keys.
inline const Json& At(const Json& root, Keys keys) {
  static const Json kNull;
  const Json* value = &root;
  for (const char* key : keys) {
    const auto found = value->find(key);
    if (found == value->end()) return kNull;
    value = &*found;
  }
  return *value;
}

inline std::string TextAt(const Json& root, Keys keys) {
  const Json& value = At(root, keys);
  return value.is_string() ? value.get<std::string>() : "";
}

// The first item of `list` whose `key` is `text`, or null.
inline const Json& ItemWith(const Json& list, const char* key,
                            const std::string& text) {
  for (const Json& item : list) {
    if (TextAt(item, {key}) == text) return item;
  }
  return At(list, {""});
}

// For `kubectl create`.
inline std::string AsStream(const std::vector<Json>& objects) {
  std::string text;
  for (const Json& object : objects) {
    text += object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
  }
  return text;
}

}  // namespace kriger::executor::kubernetes

#endif  // KRIGER_EXECUTOR_KUBERNETES_JSON_H_
