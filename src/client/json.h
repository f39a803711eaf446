#ifndef KRIGER_CLIENT_JSON_H_
#define KRIGER_CLIENT_JSON_H_

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "study/values.h"

namespace kriger::client {

// Bytes that are not UTF-8 become U+FFFD.
inline std::string JsonString(absl::string_view text) {
  return ValueJson(ToProto(Value(std::string(text))));
}

// Exact; null when `number` is not finite.
inline std::string JsonNumber(double number) {
  return ValueJson(ToProto(Value(number)));
}

template <typename Items, typename ToJson>
std::string JoinJson(const Items& items, absl::string_view separator,
                     ToJson to_json) {
  return absl::StrJoin(
      items, separator,
      [&](std::string* out, const auto& item) { out->append(to_json(item)); });
}

template <typename Items, typename ToJson>
std::string JsonArray(const Items& items, ToJson to_json) {
  return absl::StrCat("[", JoinJson(items, ", ", to_json), "]");
}

// A JSON object on one line, with its members in the order of their adding.
class JsonObject {
 public:
  // `json` is an integer or JSON text.
  JsonObject& Add(absl::string_view key, const absl::AlphaNum& json) {
    absl::StrAppend(&members_, members_.empty() ? "" : ", ", JsonString(key),
                    ": ", json);
    return *this;
  }

  std::string Text() const { return absl::StrCat("{", members_, "}"); }

 private:
  std::string members_;
};

}  // namespace kriger::client

#endif  // KRIGER_CLIENT_JSON_H_
