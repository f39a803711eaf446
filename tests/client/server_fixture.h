#ifndef KRIGER_TESTS_CLIENT_SERVER_FIXTURE_H_
#define KRIGER_TESTS_CLIENT_SERVER_FIXTURE_H_

#include <csignal>
#include <cstdlib>
#include <functional>
#include <string>

#include "absl/time/clock.h"
#include "gtest/gtest.h"
#include "kriger/client.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/process_table.h"
#include "os/spawn.h"
#include "support/status.h"
#include "support/temp_dir.h"

namespace kriger::test {

inline constexpr char kConfig[] = R"(
hyperparameters:
  goal: MINIMIZE
  hyperparameterMetricTag: loss
  maxTrials: 12
  params:
  - {parameterName: x, type: DOUBLE, minValue: 0, maxValue: 1}
)";

inline bool Eventually(const std::function<bool()>& condition) {
  const absl::Time deadline = absl::Now() + absl::Minutes(2);
  while (!condition()) {
    if (absl::Now() > deadline) return false;
    absl::SleepFor(absl::Milliseconds(10));
  }
  return true;
}

// Gives a test a home of its own, where clients start the real server.
class ServerTest : public ::testing::Test {
 protected:
  ServerTest() {
    Reset();
    setenv("KRIGER_HOME", home_.path().c_str(), 1);
    setenv("KRIGER_PROGRAM", KRIGER_PROGRAM, 1);
  }

  ~ServerTest() override {
    Shutdown();
    Reset();
  }

  static Study NewStudy(const ClientOptions& options = {}) {
    return Unwrap(
        Unwrap(Client::Connect(options)).CreateStudy(kConfig, {.name = "s"}));
  }

  void Shutdown() {
    EXPECT_OK(os::RunForOutput({.arguments = {KRIGER_PROGRAM, "shutdown"},
                                .environment = {{"KRIGER_HOME", home_.path()}}},
                               absl::Minutes(2)));
  }

  pid_t ServerPid() {
    return std::stoi(Unwrap(os::ReadFile(home_ / "server.pid")));
  }

  void KillServer() {
    const os::ProcessId server = os::FindProcess(ServerPid()).value().id;
    kill(server.pid, SIGKILL);
    ASSERT_TRUE(Eventually([&] { return !os::IsRunning(server); }));
  }

  TempDir home_;

 private:
  static void Reset() {
    for (const auto& [name, value] : os::CurrentEnvironment()) {
      if (name.starts_with("KRIGER_")) unsetenv(name.c_str());
    }
  }
};

}  // namespace kriger::test

#endif  // KRIGER_TESTS_CLIENT_SERVER_FIXTURE_H_
