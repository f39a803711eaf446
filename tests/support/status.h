// GoogleTest helpers for absl::Status and absl::StatusOr.

#ifndef KRIGER_TESTS_SUPPORT_STATUS_H_
#define KRIGER_TESTS_SUPPORT_STATUS_H_

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gtest/gtest.h"

namespace kriger::test {

inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// The error message of a Status or StatusOr; empty when it is OK.
template <typename T>
std::string MessageOf(const T& result) {
  return std::string(StatusOf(result).message());
}

// The value of `result`. An error throws, which fails the test with its text.
template <typename T>
T Unwrap(absl::StatusOr<T> result) {
  return std::move(result).value();
}

}  // namespace kriger::test

#define ASSERT_OK(expression) \
  ASSERT_EQ(::kriger::test::StatusOf(expression), ::absl::OkStatus())
#define EXPECT_OK(expression) \
  EXPECT_EQ(::kriger::test::StatusOf(expression), ::absl::OkStatus())

#endif  // KRIGER_TESTS_SUPPORT_STATUS_H_
