// Runs real attempts with the local executor.

#ifndef KRIGER_TESTS_EXECUTOR_LOCAL_FIXTURE_H_
#define KRIGER_TESTS_EXECUTOR_LOCAL_FIXTURE_H_

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "executor/executor.h"
#include "gtest/gtest.h"
#include "support/status.h"
#include "support/temp_dir.h"

namespace kriger::executor {

// Waits long enough for a loaded machine.
bool Eventually(const std::function<bool()>& condition);

// An attempt as its polls have shown it.
struct Seen {
  Progress::Phase phase = Progress::Phase::kNotStarted;
  std::string reason;
  int64_t offset = 0;
  int64_t entries = 0;
  int64_t pid = 0;
  std::vector<internal::Report> reports;
  std::vector<std::string> activities;
  internal::Exit exit;
};

class LocalFixture : public ::testing::Test {
 protected:
  LocalFixture() { Restart(); }
  void TearDown() override;

  // As a restart of the server does.
  void Restart();

  // Runs `script` with sh, in `dir_`, with a short grace period.
  internal::Launch Script(const std::string& script) const;

  // Polls once, and then only when notified, until `done`.
  Seen Follow(const internal::Launch& launch,
              const std::function<bool(const Seen&)>& done);
  Seen Finish(const internal::Launch& launch);
  Seen RunToEnd(const internal::Launch& launch);

  // Starts the launch, and waits until it has printed "ready".
  void StartReady(const internal::Launch& launch);
  void Stop(const internal::Launch& launch, double delay_seconds = 0);

  // What its programs printed, and the texts of its events, one a line.
  static std::string Log(const internal::Launch& launch);
  static std::string Events(const internal::Launch& launch);

  // Runs `script` in `dir_`, outside any trial, and returns its output.
  std::string Shell(const std::string& script) const;

  // A step that runs `script` in `dir_`.
  internal::Step StepOf(const std::string& script) const;

  test::TempDir dir_;
  std::string state_dir_ = dir_ / "state";
  std::mutex mutex_;
  std::set<std::string> notified_;
  std::atomic<int> notifications_ = 0;
  std::unique_ptr<Executor> executor_;
};

}  // namespace kriger::executor

#endif  // KRIGER_TESTS_EXECUTOR_LOCAL_FIXTURE_H_
