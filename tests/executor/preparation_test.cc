// How the local executor handles Launch.preparations.

#include "base/proto_time.h"
#include "executor/local_fixture.h"
#include "gmock/gmock.h"
#include "os/files.h"

namespace kriger::executor {
namespace {

using internal::Exit;
using internal::Launch;
using LocalPreparation = LocalFixture;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr char kAwaitGo[] =
    "echo ready; echo >>builds; until test -e go; do sleep 0.01; done; ";

// Its step is the command of `installer`.
Launch Prepared(Launch launch, const Launch& installer,
                const std::string& round = "1") {
  internal::Preparation& preparation = *launch.add_preparations();
  preparation.set_activity("installing");
  preparation.set_folder(launch.working_dir() + "/cache/env");
  internal::Step& step = *preparation.add_steps();
  *step.mutable_command() = installer.command();
  step.set_working_dir(launch.working_dir());
  launch.set_preparation_round(round);
  return launch;
}

bool IsWaiting(const Seen& seen) { return !seen.activities.empty(); }

TEST_F(LocalPreparation, AFolderIsPreparedOnceForParallelAttempts) {
  const Launch step =
      Script(std::string(kAwaitGo) +
             "echo x=1; cache/env/bin/tool $KRIGER_ATTEMPT_ID $A");
  Launch first = Prepared(Script("cat cache/env/made"), step);
  internal::Preparation& preparation = *first.mutable_preparations(0);
  preparation.mutable_steps(0)->add_environment("A=step's");
  first.add_environment("A=launch's");
  internal::File& tool = *preparation.add_files();
  tool.set_path("bin/tool");
  tool.set_content("#!/bin/sh\necho \"$@\" >cache/env/made");
  tool.set_executable(true);
  const Launch second = Prepared(Script("cat cache/env/made"), step);
  StartReady(first);
  ASSERT_OK(executor_->Start(second));
  Follow(second, IsWaiting);
  Shell("touch go");

  const Seen seen = Finish(first);
  EXPECT_THAT(seen.activities, ElementsAre("installing", ""));
  EXPECT_TRUE(seen.reports.empty());
  EXPECT_THAT(Events(first), HasSubstr("\ninstalling\ninstalling took "));
  EXPECT_THAT(
      Finish(second).activities,
      ElementsAre("waiting for another trial to finish installing", ""));
  EXPECT_EQ(Log(second), first.attempt_id() + " step's\n");
  EXPECT_EQ(Shell("wc -l <builds"), "1\n");
}

TEST_F(LocalPreparation, AReadyFolderIsTouchedAndADeletedOneRemade) {
  const Launch step = Script("echo built");
  RunToEnd(Prepared(Script("true"), step));
  Shell("touch -d 2001-01-01 cache/env.ready");
  EXPECT_TRUE(RunToEnd(Prepared(Script("true"), step)).activities.empty());
  EXPECT_EQ(Shell("find cache -name env.ready -mtime -1"), "cache/env.ready\n");
  Shell("rm -r cache/env");
  EXPECT_THAT(RunToEnd(Prepared(Script("true"), step)).activities,
              ElementsAre("installing", ""));
}

TEST_F(LocalPreparation, AFailedPreparationIsTriedOncePerRound) {
  const Launch step =
      Script("echo >>builds; seq 100; echo no such package >&2; exit 2");
  for (const char* round : {"a", "b", "a", "b"}) {
    const Seen seen = RunToEnd(Prepared(Script("true"), step, round));
    EXPECT_EQ(seen.exit.cause(), Exit::NOT_PREPARED);
    EXPECT_EQ(seen.exit.detail(),
              "installing failed: sh exited with code 2:\n" +
                  Shell("seq 72 100") + "no such package");
    EXPECT_FALSE(seen.exit.has_exit_code());
    EXPECT_EQ(seen.pid, 0);
  }
  EXPECT_EQ(Shell("wc -l <builds"), "2\n");
  Launch missing = step;
  missing.set_command(0, "conda9");
  EXPECT_EQ(
      RunToEnd(Prepared(Script("true"), missing, "c")).exit.ShortDebugString(),
      R"(cause: NOT_PREPARED detail: "installing failed: cannot run conda9: not found on PATH")");
}

TEST_F(LocalPreparation, AStopEndsBothPreparingAndWaiting) {
  const Launch step = Script("touch cache/env/half; echo ready; sleep 999");
  const Launch builder = Prepared(Script("true"), step);
  const Launch waiter = Prepared(Script("true"), step);
  StartReady(builder);
  ASSERT_OK(executor_->Start(waiter));
  Follow(waiter, IsWaiting);
  for (const Launch& launch : {waiter, builder}) {
    Stop(launch);
    EXPECT_EQ(Finish(launch).exit.ShortDebugString(), "cause: STOPPED");
  }
  const Launch next =
      Prepared(Script("ls cache/env"), Script("touch cache/env/whole"));
  RunToEnd(next);
  EXPECT_EQ(Log(next), "whole\n");
}

TEST_F(LocalPreparation, AKilledSupervisorsStepEndsBeforeTheRebuild) {
  // Nobody polls the first attempt, as when the server is away.
  const Launch killed = Prepared(Script("true"), Script(R"(
      echo $$ >pid; kill -9 $PPID; while :; do touch cache/env/old; done)"));
  ASSERT_OK(executor_->Start(killed));
  ASSERT_TRUE(Eventually([&] { return os::Exists(dir_ / "cache/env/old"); }));
  const Launch next = Prepared(Script("ls cache/env"), Script(R"(
      ! grep -sq '^State:.[^Z]' /proc/$(cat pid)/status && touch cache/env/new)"));
  EXPECT_EQ(RunToEnd(next).exit.ShortDebugString(), "exit_code: 0");
  EXPECT_EQ(Log(next), "new\n");
}

TEST_F(LocalPreparation, TheTimeOutDoesNotCountPreparation) {
  Launch launch = Prepared(Script("sleep 999"), Script("sleep 0.3; echo done"));
  SetDuration(absl::Milliseconds(50), launch.mutable_timeout());
  EXPECT_EQ(RunToEnd(launch).exit.cause(), Exit::TIMED_OUT);
  EXPECT_EQ(Log(launch), "done\n");
}

}  // namespace
}  // namespace kriger::executor
