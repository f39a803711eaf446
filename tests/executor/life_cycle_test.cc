// A local attempt from its start to its end.

#include <fstream>

#include "absl/strings/match.h"
#include "base/proto_time.h"
#include "executor/local_fixture.h"
#include "gmock/gmock.h"
#include "os/clock.h"
#include "supervisor/reports.h"

namespace kriger::executor {
namespace {

using internal::Exit;
using internal::Launch;
using test::Unwrap;
using Phase = Progress::Phase;
using LocalLifeCycle = LocalFixture;

TEST_F(LocalLifeCycle, RunsTheCommandAsDescribed) {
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

TEST_F(LocalLifeCycle, TheLogTellsTheLifeCycle) {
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

TEST_F(LocalLifeCycle, AFailureSaysWhy) {
  EXPECT_EQ(RunToEnd(Script("echo no data >&2; echo bye; exit 3"))
                .exit.ShortDebugString(),
            R"(exit_code: 3 detail: "no data")");
  EXPECT_EQ(RunToEnd(Script("kill -TERM $$")).exit.ShortDebugString(),
            "signal: 15");
}

TEST_F(LocalLifeCycle, AnUnusableCommandOrFolderIsNamed) {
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

TEST_F(LocalLifeCycle, CallsAreIdempotentAcrossRestarts) {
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

TEST_F(LocalLifeCycle, AllChannelsAreLive) {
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

TEST_F(LocalLifeCycle, ALongJournalComesWhole) {
  Launch launch = Script("seq -f x=%g 30000");
  launch.add_wanted_metrics("x");
  RunToEnd(launch);
  Restart();
  EXPECT_EQ(Finish(launch).reports.size(), 30000);
}

TEST_F(LocalLifeCycle, AStoppedTrialHasItsGracePeriod) {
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

TEST_F(LocalLifeCycle, TheOrderThatFallsDueFirstCounts) {
  const Launch launch = Script("echo ready; sleep 999");
  StartReady(launch);
  const absl::Duration start = os::Uptime();
  for (const double delay : {900.0, 0.3, 800.0}) Stop(launch, delay);
  EXPECT_EQ(Finish(launch).exit.cause(), Exit::STOPPED);
  EXPECT_GE(os::Uptime() - start, absl::Seconds(0.3));
}

TEST_F(LocalLifeCycle, ATrialMayFinishBeforeAnOrderFallsDue) {
  const Launch launch = Script("echo ready; sleep 0.3");
  StartReady(launch);
  Stop(launch, 900);
  EXPECT_EQ(Finish(launch).exit.ShortDebugString(), "exit_code: 0");
}

TEST_F(LocalLifeCycle, AHungTrialTimesOut) {
  Launch launch = Script("sleep 999");
  SetDuration(absl::Milliseconds(50), launch.mutable_timeout());
  EXPECT_EQ(RunToEnd(launch).exit.ShortDebugString(),
            "cause: TIMED_OUT signal: 15");
}

TEST_F(LocalLifeCycle, ATrialThatIgnoresTermIsKilledAfterItsGrace) {
  Launch launch = Script("trap '' TERM; sleep 999");
  SetDuration(absl::Seconds(2), launch.mutable_timeout());
  const absl::Duration start = os::Uptime();
  EXPECT_EQ(RunToEnd(launch).exit.ShortDebugString(),
            "cause: TIMED_OUT signal: 9");
  EXPECT_GE(os::Uptime() - start, absl::Seconds(2.2));
}

}  // namespace
}  // namespace kriger::executor
