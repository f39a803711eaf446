// Loads configs from text, as /project/c.yaml.

#ifndef KRIGER_TESTS_CONFIG_LOADING_H_
#define KRIGER_TESTS_CONFIG_LOADING_H_

#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "config/config.h"
#include "gtest/gtest.h"
#include "support/proto.h"
#include "support/status.h"

namespace kriger::test {

inline absl::StatusOr<config::Loaded> LoadText(
    const std::string& text, config::Overrides overrides = {}) {
  overrides.current_folder = "/current";
  return config::Load({text, "c.yaml", "/project"}, overrides);
}

inline v1::StudyConfig ConfigOf(const std::string& text,
                                const config::Overrides& overrides = {}) {
  return Unwrap(LoadText(text, overrides)).config;
}

inline std::string WarningsOf(const std::string& text,
                              const config::Overrides& overrides = {}) {
  return absl::StrJoin(Unwrap(LoadText(text, overrides)).warnings, "\n");
}

inline std::string ErrorsOf(const std::string& text,
                            const config::Overrides& overrides = {}) {
  const absl::Status status = LoadText(text, overrides).status();
  EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument) << text;
  return std::string(status.message());
}

// A config whose one parameter, x, has these keys on line 3 from column 22.
inline std::string WithParameter(const std::string& keys) {
  return "maxTrials: 5\nparams:\n- {parameterName: x, " + keys + "}\n";
}

// A config whose job has these keys, from line 3, column 3.
inline std::string WithJob(const std::string& keys) {
  return "job:\n  command: [train]\n  " + keys + "\n";
}

inline ::testing::AssertionResult Has(const std::string& text,
                                      const std::string& part) {
  if (text.find(part) != std::string::npos) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure()
         << "\n  wanted: " << part << "\n  in:     " << text;
}

template <typename Message>
void ExpectProto(const Message& actual, const std::string& expected) {
  EXPECT_EQ(actual.DebugString(), ParseProto<Message>(expected).DebugString());
}

template <typename Items>
std::vector<std::string> Strings(const Items& items) {
  return {items.begin(), items.end()};
}

}  // namespace kriger::test

#endif  // KRIGER_TESTS_CONFIG_LOADING_H_
