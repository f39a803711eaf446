// Early returns for absl::Status and absl::StatusOr.

#ifndef KRIGER_BASE_STATUS_MACROS_H_
#define KRIGER_BASE_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define RETURN_IF_ERROR(expression) \
  KRIGER_RETURN_IF_ERROR(KRIGER_CONCAT(status_, __COUNTER__), expression)

// ASSIGN_OR_RETURN(const int size, Size()) declares or assigns its first
// argument, or returns the error. It is several statements: use braces.
#define ASSIGN_OR_RETURN(target, expression)                           \
  KRIGER_ASSIGN_OR_RETURN(KRIGER_CONCAT(result_, __COUNTER__), target, \
                          expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define KRIGER_RETURN_IF_ERROR(status, expression)                         \
  do {                                                                     \
    if (::absl::Status status = (expression); !status.ok()) return status; \
  } while (false)
#define KRIGER_ASSIGN_OR_RETURN(result, target, expression) \
  auto result = (expression);                               \
  if (!result.ok()) return std::move(result).status();      \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define KRIGER_CONCAT(a, b) KRIGER_CONCAT_EXPANDED(a, b)
#define KRIGER_CONCAT_EXPANDED(a, b) a##b

#endif  // KRIGER_BASE_STATUS_MACROS_H_
