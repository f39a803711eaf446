// Loads configs from text, as /project/c.yaml.

#ifndef KRIGER_TESTS_CONFIG_LOADING_H_
#define KRIGER_TESTS_CONFIG_LOADING_H_

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "config/config.h"
#include "gtest/gtest.h"
#include "os/files.h"
#include "support/proto.h"
#include "support/status.h"

namespace kriger::test {

using List = std::vector<std::string>;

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

struct Case {
  std::string text;
  std::string error;
};

// Each text has one fault, which must not cause further errors.
inline void ExpectErrors(const std::vector<Case>& cases) {
  for (const auto& [text, error] : cases) {
    const std::string errors = ErrorsOf(text);
    EXPECT_TRUE(Has(errors, error)) << "\n  from:   " << text.substr(0, 200);
    EXPECT_EQ(std::ranges::count(errors, '\n'), 0) << errors;
  }
}

// What `kriger validate` prints loads back as the same config.
inline void ExpectRoundTrip(const v1::StudyConfig& config,
                            const std::string& folder = "/elsewhere") {
  for (const std::string& text :
       {config::ToYaml(config), config::ToJson(config)}) {
    const auto loaded = config::Load({text, "copy", folder});
    ASSERT_OK(loaded) << text;
    ASSERT_EQ(loaded->config.DebugString(), config.DebugString()) << text;
  }
}

// The config's job, without the defaults that every job has.
inline v1::JobSpec JobOf(const std::string& text,
                         const config::Overrides& overrides = {}) {
  const v1::StudyConfig config = ConfigOf(text, overrides);
  ExpectRoundTrip(config);
  v1::JobSpec job = config.job();
  job.clear_grace_period();
  job.clear_executor();
  if (job.retries() == 2) job.clear_retries();
  return job;
}

// Writes a file, and the folders that it needs.
inline void WriteFile(const std::string& path, const std::string& text = "") {
  ASSERT_OK(os::MakeDirectories(os::ParentPath(path)));
  ASSERT_OK(os::ReplaceFile(path, text, os::Durability::kSurvivesKill));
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
