#ifndef KRIGER_BASE_TOKENS_H_
#define KRIGER_BASE_TOKENS_H_

#include "absl/strings/string_view.h"

namespace kriger {

// Whether `given` is the token `expected`, which no token is if that is empty.
// The time taken does not show where they differ.
inline bool TokensMatch(absl::string_view given, absl::string_view expected) {
  if (expected.empty() || given.size() != expected.size()) return false;
  volatile int difference = 0;
  for (size_t i = 0; i < given.size(); ++i) {
    difference = difference | (given[i] ^ expected[i]);
  }
  return difference == 0;
}

}  // namespace kriger

#endif  // KRIGER_BASE_TOKENS_H_
