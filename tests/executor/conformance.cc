#include "executor/conformance.h"

#include <fstream>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/proto_time.h"
#include "gmock/gmock.h"
#include "os/entropy.h"
#include "os/event_line.h"
#include "os/spawn.h"
#include "supervisor/reports.h"

namespace kriger::executor {

using internal::Exit;
using internal::Launch;
using test::Unwrap;
using Phase = Progress::Phase;

bool Eventually(const std::function<bool()>& condition) {
  const absl::Duration deadline = os::Uptime() + absl::Minutes(1);
  while (!condition()) {
    if (os::Uptime() > deadline) return false;
    absl::SleepFor(absl::Milliseconds(2));
  }
  return true;
}

void ExecutorTest::TearDown() {
  for (const std::string& id : executor_->Attempts()) {
    EXPECT_OK(executor_->Stop(id, {}));
    EXPECT_TRUE(Eventually([&] { return executor_->Release(id).ok(); }));
  }
}

void ExecutorTest::Restart() {
  executor_.reset();
  executor_ = make_(state_dir_, [this](const std::string& id) {
    const std::lock_guard lock(mutex_);
    notified_.insert(id);
    ++notifications_;
  });
}

Launch ExecutorTest::Script(const std::string& script) const {
  Launch launch;
  launch.set_attempt_id(os::RandomId());
  launch.add_command("sh");
  launch.add_command("-c");
  launch.add_command(script);
  launch.set_working_dir(dir_.path());
  launch.add_environment("PATH=" + dir_.path() + ":/usr/bin:/bin");
  launch.set_trial_dir(dir_ / "trials/1");
  launch.set_log_path(dir_ / ("logs/" + launch.attempt_id()));
  SetDuration(absl::Milliseconds(200), launch.mutable_grace_period());
  return launch;
}

Seen ExecutorTest::Follow(const Launch& launch,
                          const std::function<bool(const Seen&)>& done) {
  const auto is_notified = [&] {
    const std::lock_guard lock(mutex_);
    return notified_.erase(launch.attempt_id()) > 0;
  };
  Seen seen;
  do {
    const Progress progress =
        Unwrap(executor_->Poll(launch.attempt_id(), seen.offset));
    seen.phase = progress.phase;
    seen.reason = progress.reason;
    seen.offset = progress.next_offset;
    for (const internal::JournalEntry& entry : progress.entries) {
      EXPECT_EQ(entry.sequence(), ++seen.entries);
      if (entry.has_started_pid()) seen.pid = entry.started_pid();
      if (entry.has_report()) seen.reports.push_back(entry.report());
      if (entry.has_activity()) seen.activities.push_back(entry.activity());
      if (entry.has_exit()) seen.exit = entry.exit();
    }
    if (done(seen)) return seen;
  } while (Eventually(is_notified));
  ADD_FAILURE() << "no notification came; the log is:\n" << Log(launch);
  return seen;
}

Seen ExecutorTest::Finish(const Launch& launch) {
  return Follow(launch,
                [](const Seen& seen) { return seen.phase != Phase::kRunning; });
}

Seen ExecutorTest::RunToEnd(const Launch& launch) {
  EXPECT_OK(executor_->Start(launch));
  return Finish(launch);
}

void ExecutorTest::StartReady(const Launch& launch) {
  ASSERT_OK(executor_->Start(launch));
  ASSERT_TRUE(
      Eventually([&] { return absl::StrContains(Log(launch), "ready"); }));
}

void ExecutorTest::Stop(const Launch& launch, double delay_seconds) {
  internal::StopOrder order;
  SetDuration(absl::Seconds(delay_seconds), order.mutable_delay());
  EXPECT_OK(executor_->Stop(launch.attempt_id(), order));
}

std::string ExecutorTest::Log(const Launch& launch) {
  return os::WithoutEventLines(os::ReadFile(launch.log_path()).value_or(""));
}

std::string ExecutorTest::Events(const Launch& launch) {
  const std::string log = os::ReadFile(launch.log_path()).value_or("");
  std::string events;
  for (const absl::string_view line : absl::StrSplit(log, '\n')) {
    if (!os::IsEventLine(line)) continue;
    absl::StrAppend(&events, line.substr(line.find("] ") + 2), "\n");
  }
  return events;
}

std::string ExecutorTest::Shell(const std::string& script) const {
  return Unwrap(
      os::RunForOutput({{"sh", "-ec", script}, {{"LC_ALL", "C"}}, dir_.path()},
                       absl::Minutes(1)));
}

internal::Step ExecutorTest::StepOf(const std::string& script) const {
  internal::Step step;
  *step.mutable_command() = Script(script).command();
  step.set_working_dir(dir_.path());
  return step;
}

TEST_P(ExecutorConformance, RunsTheCommandAsDescribed) {
  Launch launch = Script(R"(test -d trials/1 && printf '%s|' "$0" "$1" "$A")");
  launch.add_command("a b");
  launch.add_command("$(x)\xff");
  launch.add_environment("A=1=2");
  const Seen seen = RunToEnd(launch);
  EXPECT_EQ(seen.phase, Phase::kExited);
  EXPECT_GT(seen.pid, 0);
  EXPECT_EQ(seen.exit.ShortDebugString(), "exit_code: 0");
  EXPECT_EQ(Log(launch), "a b|$(x)\xff|1=2|\n");
  EXPECT_TRUE(seen.activities.empty());
}

TEST_P(ExecutorConformance, TheLogTellsTheLifeCycle) {
  Launch launch = Script("printf ready; sleep 999");
  launch.set_attempt_number(2);
  Shell("mkdir logs; printf 'cut off' >" + launch.log_path());
  StartReady(launch);
  Stop(launch);
  EXPECT_TRUE(Finish(launch).reports.empty());
  EXPECT_EQ(Log(launch), "cut off\nready\n");
  EXPECT_THAT(Events(launch),
              ::testing::MatchesRegex(
                  "attempt 2 started on " + os::HostName() +
                  "\n"
                  "the command started as process [0-9]+\n"
                  "stopping: the trial was told to stop\n"
                  "the command was killed by SIGTERM after [0-9.ms]+\n"));
}

TEST_P(ExecutorConformance, AFailureSaysWhy) {
  EXPECT_EQ(RunToEnd(Script("echo no data >&2; echo bye; exit 3"))
                .exit.ShortDebugString(),
            R"(exit_code: 3 detail: "no data")");
  EXPECT_EQ(RunToEnd(Script("kill -TERM $$")).exit.ShortDebugString(),
            "signal: 15");
}

TEST_P(ExecutorConformance, AnUnusableCommandOrFolderIsNamed) {
  const auto detail = [&](const Launch& launch) {
    const Exit exit = RunToEnd(launch).exit;
    EXPECT_EQ(exit.cause(), Exit::NOT_STARTED);
    return exit.detail();
  };
  const auto program = [&](const std::string& name) {
    Launch launch = Script("");
    launch.set_command(0, name);
    return detail(launch);
  };
  RunToEnd(
      Script(R"(: >plain; printf '#!/bin/sh\r\n' >crlf; echo '#!/no/sh' >lost
                echo true >bare; chmod +x crlf lost bare)"));
  const std::string in_dir = "cannot run " + dir_.path();
  EXPECT_EQ(program("pyton"), "cannot run pyton: not found on PATH");
  EXPECT_EQ(program("./none"), in_dir + "/none: no such file");
  EXPECT_EQ(program("./plain"),
            in_dir + "/plain: it is not executable; try chmod +x");
  EXPECT_EQ(program("./crlf"),
            in_dir + "/crlf: its #! line has a Windows line end");
  EXPECT_EQ(program("./lost"),
            in_dir + "/lost: its interpreter is missing: /no/sh");
  EXPECT_TRUE(absl::StrContains(program("./bare"), "no #! line"));
  Launch launch = Script("true");
  launch.set_working_dir("/no/folder");
  EXPECT_EQ(detail(launch),
            "cannot enter the folder /no/folder: No such file or directory");
}

TEST_P(ExecutorConformance, CallsAreIdempotentAcrossRestarts) {
  const Launch launch =
      Script("echo ready; until test -e go; do sleep 0.01; done; echo x=1");
  const std::string& id = launch.attempt_id();
  Stop(launch);
  EXPECT_EQ(Unwrap(executor_->Poll(id, 0)).phase, Phase::kNotStarted);
  StartReady(launch);
  ASSERT_OK(executor_->Start(launch));
  Restart();
  EXPECT_EQ(executor_->Attempts(), std::vector{id});
  ASSERT_OK(executor_->Start(launch));
  EXPECT_EQ(Unwrap(executor_->Poll(id, 0)).phase, Phase::kRunning);
  EXPECT_TRUE(absl::IsFailedPrecondition(executor_->Release(id)));

  std::ofstream(dir_ / "go").close();
  const Seen seen = Finish(launch);
  EXPECT_EQ(test::CurveOf(seen.reports, "x"), "-:1");
  Restart();
  ASSERT_OK(executor_->Start(launch));
  Stop(launch);
  const Progress rest = Unwrap(executor_->Poll(id, seen.offset));
  EXPECT_EQ(rest.phase, Phase::kExited);
  EXPECT_TRUE(rest.entries.empty());
  EXPECT_OK(executor_->Release(id));
  EXPECT_OK(executor_->Release(id));
  EXPECT_TRUE(executor_->Attempts().empty());
  EXPECT_EQ(Log(launch), "ready\nx=1\n");
}

TEST_P(ExecutorConformance, AllChannelsAreLive) {
  const Launch launch = Script(R"(
      echo '{"requestId": "r", "metrics": {"a": 1}}' >>"$KRIGER_REPORT_FILE"
      echo '{"b": "2", "global_step": "7"}' >"$CLOUD_ML_HP_METRIC_FILE"
      echo c=3 >&2; sleep 999)");
  ASSERT_OK(executor_->Start(launch));
  const Seen seen =
      Follow(launch, [](const Seen& s) { return s.reports.size() >= 3; });
  EXPECT_EQ(seen.phase, Phase::kRunning);
  EXPECT_EQ(test::CurveOf(seen.reports, "a"), "-:1");
  EXPECT_EQ(test::CurveOf(seen.reports, "b"), "7:2");
  EXPECT_EQ(test::CurveOf(seen.reports, "c"), "-:3");
}

TEST_P(ExecutorConformance, ALongJournalComesWhole) {
  Launch launch = Script("seq -f x=%g 30000");
  launch.add_wanted_metrics("x");
  RunToEnd(launch);
  Restart();
  EXPECT_EQ(Finish(launch).reports.size(), 30000);
}

TEST_P(ExecutorConformance, AStoppedTrialHasItsGracePeriod) {
  // The shell dies at once; its child still gets to save and report.
  Launch launch = Script(
      R"(sh -c 'trap "sleep 0.7; echo x=1; exit" TERM; echo ready
                while :; do sleep 0.01; done' & wait)");
  SetDuration(absl::Hours(1), launch.mutable_grace_period());
  StartReady(launch);
  Stop(launch);
  const Seen seen = Finish(launch);
  EXPECT_EQ(seen.exit.ShortDebugString(), "cause: STOPPED signal: 15");
  EXPECT_EQ(test::CurveOf(seen.reports, "x"), "-:1");
}

TEST_P(ExecutorConformance, TheOrderThatFallsDueFirstCounts) {
  const Launch launch = Script("echo ready; sleep 999");
  StartReady(launch);
  const absl::Duration start = os::Uptime();
  for (const double delay : {900.0, 0.3, 800.0}) Stop(launch, delay);
  EXPECT_EQ(Finish(launch).exit.cause(), Exit::STOPPED);
  EXPECT_GE(os::Uptime() - start, absl::Seconds(0.3));
}

TEST_P(ExecutorConformance, ATrialMayFinishBeforeAnOrderFallsDue) {
  const Launch launch = Script("echo ready; sleep 0.3");
  StartReady(launch);
  Stop(launch, 900);
  EXPECT_EQ(Finish(launch).exit.ShortDebugString(), "exit_code: 0");
}

TEST_P(ExecutorConformance, AHungTrialTimesOut) {
  Launch launch = Script("sleep 999");
  SetDuration(absl::Milliseconds(50), launch.mutable_timeout());
  EXPECT_EQ(RunToEnd(launch).exit.ShortDebugString(),
            "cause: TIMED_OUT signal: 15");
}

TEST_P(ExecutorConformance, ATrialThatIgnoresTermIsKilledAfterItsGrace) {
  Launch launch = Script("trap '' TERM; sleep 999");
  SetDuration(absl::Seconds(2), launch.mutable_timeout());
  const absl::Duration start = os::Uptime();
  EXPECT_EQ(RunToEnd(launch).exit.ShortDebugString(),
            "cause: TIMED_OUT signal: 9");
  EXPECT_GE(os::Uptime() - start, absl::Seconds(2.2));
}

}  // namespace kriger::executor
