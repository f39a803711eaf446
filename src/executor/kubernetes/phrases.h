// Kubernetes tells many causes apart only in words.

#ifndef KRIGER_EXECUTOR_KUBERNETES_PHRASES_H_
#define KRIGER_EXECUTOR_KUBERNETES_PHRASES_H_

#include <algorithm>
#include <initializer_list>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"

namespace kriger::executor::kubernetes {

inline bool Mentions(absl::string_view text,
                     std::initializer_list<const char*> phrases) {
  return std::ranges::any_of(phrases, [&](const char* phrase) {
    return absl::StrContains(text, phrase);
  });
}

// A refusal that waiting may mend.
inline bool IsAboutQuota(absl::string_view message) {
  return Mentions(message, {"exceeded quota", "status unknown for quota",
                            "insufficient quota"});
}

// A namespace gets its default service account a moment after it is made.
inline bool IsAboutNewNamespace(absl::string_view message) {
  return Mentions(message, {"serviceaccount \"default\" not found"});
}

}  // namespace kriger::executor::kubernetes

#endif  // KRIGER_EXECUTOR_KUBERNETES_PHRASES_H_
