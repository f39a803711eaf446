#include "executor/local_executor.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "executor/local_fixture.h"
#include "os/folder.h"
#include "os/spawn.h"
#include "supervisor/attempt_folder.h"
#include "supervisor/reports.h"

namespace kriger::executor {
namespace {

using internal::Exit;
using internal::Launch;
using test::Unwrap;
using Phase = Progress::Phase;

// Leaves a child, one that ignores TERM in a session of its own, and an orphan
// without an environment. Each has written its id to the file `pids`.
constexpr char kFamily[] = R"(
    : >pids; member='echo $$ >>pids; exec sleep 999'
    sh -c "$member" &
    setsid sh -c "trap '' TERM; $member" &
    (env -i sh -c "$member" &)
    until test $(wc -l <pids) = 3; do sleep 0.01; done; echo ready;)";

class LocalTest : public LocalFixture {
 protected:
  supervisor::AttemptFolder Folder(const Launch& launch) const {
    return supervisor::AttemptFolder(state_dir_ + "/" + launch.attempt_id());
  }

  pid_t SupervisorOf(const Launch& launch) const {
    return Unwrap(Folder(launch).ReadClaim()).value().process.pid;
  }

  int LivingFamily() const {
    int living = 0;
    std::ifstream pids(dir_ / "pids");
    for (pid_t pid = 0; pids >> pid;) {
      const auto process = os::FindProcess(pid);
      if (process && !process->ended) ++living;
    }
    return living;
  }

  // A trial that prints the GPUs it was given, on a machine with two.
  Launch OnGpus(std::optional<double> gpus) {
    std::ofstream(dir_ / "nvidia-smi")
        << "#!/bin/sh\necho >>" << (dir_ / "listings")
        << "\necho 'GPU 0: A (UUID: GPU-aa11)'; echo 'GPU 1: A (UUID: "
           "GPU-bb22)'";
    chmod((dir_ / "nvidia-smi").c_str(), 0700);
    Launch launch = Script("echo \"${CUDA_VISIBLE_DEVICES-unset}\"");
    if (gpus) launch.mutable_resources()->set_gpus(*gpus);
    return launch;
  }

  std::string Output(const Launch& launch) {
    RunToEnd(launch);
    return std::string(absl::StripSuffix(Log(launch), "\n"));
  }
};

TEST_F(LocalTest, AStopLeavesNoDescendant) {
  const Launch launch = Script(std::string(kFamily) + "wait");
  StartReady(launch);
  ASSERT_EQ(LivingFamily(), 3);
  Stop(launch);
  EXPECT_EQ(Finish(launch).exit.cause(), Exit::STOPPED);
  EXPECT_EQ(LivingFamily(), 0);
}

TEST_F(LocalTest, WhatOutlivesTheCommandIsEnded) {
  EXPECT_EQ(RunToEnd(Script(kFamily)).exit.ShortDebugString(), "exit_code: 0");
  EXPECT_EQ(LivingFamily(), 0);
}

TEST_F(LocalTest, SurvivorsOfAKilledSupervisorDieBeforeItIsLost) {
  for (const bool server_away : {false, true}) {
    const Launch launch = Script(std::string(kFamily) + "wait");
    StartReady(launch);
    Follow(launch, [](const Seen& seen) { return seen.pid > 0; });
    const os::ProcessId id = os::FindProcess(SupervisorOf(launch))->id;
    if (server_away) executor_.reset();
    kill(id.pid, SIGKILL);
    ASSERT_TRUE(Eventually([&] { return !os::IsRunning(id); }));
    ASSERT_EQ(LivingFamily(), 3);
    if (server_away) Restart();
    const Seen seen = Finish(launch);
    EXPECT_EQ(seen.phase, Phase::kLost);
    EXPECT_EQ(seen.reason, "its supervisor was killed");
    EXPECT_EQ(LivingFamily(), 0);
  }
}

TEST_F(LocalTest, TheSupervisorsDeathIsNotified) {
  const Launch launch = Script("sleep 999");
  ASSERT_OK(executor_->Start(launch));
  const Seen seen = Follow(launch, [&](const Seen& now) {
    if (now.pid > 0 && now.phase == Phase::kRunning) {
      kill(SupervisorOf(launch), SIGKILL);
    }
    return now.phase != Phase::kRunning;
  });
  EXPECT_EQ(seen.phase, Phase::kLost);
}

TEST_F(LocalTest, ASignalToTheSupervisorLosesTheTrial) {
  for (const auto& [signal, name] :
       {std::pair{SIGTERM, "SIGTERM"}, std::pair{SIGHUP, "SIGHUP"}}) {
    const Launch launch = Script(std::string(kFamily) + "wait");
    StartReady(launch);
    kill(SupervisorOf(launch), signal);
    const Exit exit = Finish(launch).exit;
    EXPECT_EQ(exit.cause(), Exit::LOST);
    EXPECT_EQ(exit.detail(), absl::StrCat("its supervisor received ", name));
    EXPECT_EQ(LivingFamily(), 0);
  }
}

TEST_F(LocalTest, AReusedProcessIdIsNotTheSupervisor) {
  supervisor::Claim earlier_boot = supervisor::Claim::OfThisProcess();
  earlier_boot.boot_id = "earlier";
  supervisor::Claim earlier_process = supervisor::Claim::OfThisProcess();
  --earlier_process.process.start_time;
  for (const supervisor::Claim& claim : {earlier_boot, earlier_process}) {
    const Launch launch = Script("true");
    ASSERT_OK(Folder(launch).WriteLaunch(launch));
    ASSERT_OK(Folder(launch).TakeClaim(claim));
    Restart();
    EXPECT_EQ(Finish(launch).phase, Phase::kLost);
  }
}

TEST_F(LocalTest, ALaunchThatWasWrittenButNeverClaimedStarts) {
  Launch launch = OnGpus(1);
  launch.add_environment("CUDA_VISIBLE_DEVICES=1");
  ASSERT_OK(Folder(launch).WriteLaunch(launch));
  Restart();
  EXPECT_EQ(Finish(launch).phase, Phase::kNotStarted);
  EXPECT_OK(executor_->Reserve(launch));
  EXPECT_EQ(Output(launch), "1");
}

TEST_F(LocalTest, AFailedStartLeavesNothing) {
  executor_ = Unwrap(MakeLocalExecutor({state_dir_, "/no/supervisor", {}}));
  Launch launch = OnGpus(2);
  EXPECT_EQ(test::MessageOf(executor_->Start(launch)),
            "cannot run /no/supervisor: no such file");
  EXPECT_OK(executor_->Reserve(OnGpus(2)));
  EXPECT_TRUE(os::ListFolder(state_dir_).empty());
  launch.set_attempt_id("a/b");
  EXPECT_TRUE(absl::IsInvalidArgument(executor_->Start(launch)));
}

TEST_F(LocalTest, NothingOfTheServerReachesTheTrial) {
  const os::Descriptor inheritable(open("/dev/zero", O_RDONLY));
  const auto previous = std::signal(SIGINT, SIG_IGN);
  const absl::Cleanup restore = [&] { std::signal(SIGINT, previous); };
  Launch status = Script("");
  status.clear_command();
  for (const char* word :
       {"grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"}) {
    status.add_command(word);
  }
  EXPECT_EQ(Output(status),
            "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000");

  const Launch launch = Script("cat; echo ready; exec sleep 999");
  StartReady(launch);
  const auto pid = static_cast<pid_t>(
      Follow(launch, [](const Seen& seen) { return seen.pid > 0; }).pid);
  EXPECT_TRUE(Eventually([&] {
    return os::ListFolder(absl::StrCat("/proc/", pid, "/fd")).size() == 3;
  }));
  EXPECT_EQ(os::FindProcess(pid)->group, pid);
  EXPECT_EQ(os::FindProcess(pid)->session, SupervisorOf(launch));
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1) << "the server has a child";
  struct stat info;
  ASSERT_EQ(stat((Folder(launch).path() + "/launch").c_str(), &info), 0);
  EXPECT_EQ(info.st_mode & 0777, 0600);
}

TEST_F(LocalTest, AQuietTrialCausesNoNotifications) {
  const Launch launch = Script("echo ready; sleep 999");
  StartReady(launch);
  EXPECT_TRUE(Eventually([&] {
    const int before = notifications_;
    absl::SleepFor(absl::Milliseconds(600));
    return notifications_ == before;
  }));
}

TEST_F(LocalTest, EndlessOutputIsCappedAndItsEndKept) {
  const Launch launch = Script("head -c 100000000 /dev/zero; echo; echo x=1");
  EXPECT_EQ(test::CurveOf(RunToEnd(launch).reports, "x"), "-:1");
  const std::string log = Log(launch);
  EXPECT_LT(log.size(), 66 << 20);
  EXPECT_TRUE(log.ends_with("\nx=1\n"));
}

TEST_F(LocalTest, TheRealHypertunePackageLosesNothing) {
  if (!os::RunForOutput({{KRIGER_PYTHON, "-c", "import hypertune"}},
                        absl::Minutes(1))
           .ok()) {
    GTEST_SKIP() << "cloudml-hypertune is not installed; run scripts/test";
  }
  Launch launch = Script(R"(
import os
from hypertune import HyperTune
shared = HyperTune()
for i in range(500):
    shared.report_hyperparameter_tuning_metric("burst", i, global_step=i)
for i in range(200):
    HyperTune().report_hyperparameter_tuning_metric("a", i)
    HyperTune().report_hyperparameter_tuning_metric("b", float("nan"))
os._exit(0))");
  launch.set_command(0, KRIGER_PYTHON);
  const Seen seen = RunToEnd(launch);
  EXPECT_EQ(seen.reports.size(), 900) << Log(launch);
  EXPECT_TRUE(test::CurveOf(seen.reports, "burst").ends_with(" 499:499"));
  EXPECT_TRUE(test::CurveOf(seen.reports, "a").ends_with(" 199:199"));
  EXPECT_TRUE(test::CurveOf(seen.reports, "b").ends_with(" 199:nan"));
}

TEST_F(LocalTest, GpusAreReservedUntilReleasedEvenAcrossRestarts) {
  const Launch first = OnGpus(1);
  EXPECT_EQ(Output(first), "0");
  EXPECT_EQ(Output(OnGpus(0.5)), "1");
  EXPECT_EQ(Unwrap(os::ReadFile(dir_ / "listings")), "\n");
  Restart();
  EXPECT_EQ(executor_->Reserve(OnGpus(1)),
            absl::ResourceExhaustedError("waiting for 1 free GPU"));
  EXPECT_EQ(Output(OnGpus(0.5)), "1");
  Launch by_uuid = OnGpus(0.1);
  by_uuid.add_environment("CUDA_VISIBLE_DEVICES=GPU-aa");
  EXPECT_TRUE(absl::IsResourceExhausted(executor_->Start(by_uuid)));
  ASSERT_OK(executor_->Release(first.attempt_id()));
  EXPECT_EQ(Output(by_uuid), "GPU-aa");
}

TEST_F(LocalTest, RoomIsKeptFromItsReservationUntilItsRelease) {
  const Launch started = OnGpus(1);
  const Launch unused = OnGpus(1);
  const Launch late = OnGpus(1);
  ASSERT_OK(executor_->Reserve(started));
  ASSERT_OK(executor_->Reserve(started));
  ASSERT_OK(executor_->Reserve(unused));
  EXPECT_EQ(Output(started), "0");
  EXPECT_TRUE(absl::IsResourceExhausted(executor_->Start(late)));
  ASSERT_OK(executor_->Release(unused.attempt_id()));
  EXPECT_EQ(Output(late), "1");
}

TEST_F(LocalTest, WithoutAReservationParallelTrialsAreSpread) {
  EXPECT_EQ(Output(OnGpus(std::nullopt)), "unset");
  EXPECT_EQ(Output(OnGpus(0)), "");
  for (const char* expected : {"0", "1", "0", "1"}) {
    Launch launch = OnGpus(std::nullopt);
    launch.set_parallel_trials(4);
    EXPECT_EQ(Output(launch), expected);
  }
}

TEST_F(LocalTest, TooManyGpusWarnsAndRunsWithThoseVisible) {
  EXPECT_TRUE(Unwrap(executor_->Check(OnGpus(2))).empty());
  for (const auto& [visible, given] : {std::pair{"", ""}, std::pair{"-1", "-1"},
                                       std::pair{"5, 3,-1,7", "5,3"}}) {
    Launch launch = OnGpus(4);
    launch.add_environment(absl::StrCat("CUDA_VISIBLE_DEVICES=", visible));
    EXPECT_EQ(Unwrap(executor_->Check(launch)).size(), 1);
    EXPECT_EQ(Output(launch), given);
  }
}

// The executor's folder and the logs are on a tiny disk of this test's own.
class FullDiskTest : public LocalTest {
 protected:
  void SetUp() override {
    executor_.reset();
    const std::string user = absl::StrCat("0 ", getuid(), " 1");
    const std::string group = absl::StrCat("0 ", getgid(), " 1");
    bool isolated = unshare(CLONE_NEWNS) == 0;
    if (!isolated && unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0) {
      std::ofstream("/proc/self/setgroups") << "deny";
      std::ofstream("/proc/self/uid_map") << user;
      std::ofstream("/proc/self/gid_map") << group;
      isolated = true;
    }
    ASSERT_OK(os::MakeDirectories(disk_));
    const bool mounted =
        isolated &&
        mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
        mount("tmpfs", disk_.c_str(), "tmpfs", 0, "size=1m,nr_inodes=40") == 0;
    state_dir_ = disk_ + "/state";
    Restart();
    if (!mounted) GTEST_SKIP() << "this user cannot mount a file system";
  }

  void TearDown() override {
    MakeRoom();
    LocalTest::TearDown();
    umount2(disk_.c_str(), MNT_DETACH);
  }

  // Takes every block and every inode.
  void Fill() const {
    ASSERT_OK(os::MakeDirectories(disk_ + "/fill"));
    for (int i = 0; i < 40; ++i) {
      std::ofstream(absl::StrCat(disk_, "/fill/", i))
          << std::string(1 << 20, 'x');
    }
    ASSERT_TRUE(os::IsDiskFull(disk_));
  }

  void MakeRoom() const { EXPECT_OK(os::RemoveTree(disk_ + "/fill")); }

  const std::string disk_ = dir_ / "logs";
};

TEST_F(FullDiskTest, NothingIsLostAndAFailureIsMarked) {
  const Launch launch = Script(
      "echo ready; until test -e go; do sleep 0.01; done; seq -f x=%g 1500; "
      "exit 1");
  StartReady(launch);
  const auto pid = static_cast<pid_t>(
      Follow(launch, [](const Seen& seen) { return seen.pid > 0; }).pid);
  Fill();
  EXPECT_TRUE(absl::IsResourceExhausted(executor_->Start(Script("true"))));
  std::ofstream(dir_ / "go").close();
  ASSERT_TRUE(Eventually([&] { return !os::FindProcess(pid); }));
  // Once the supervisor sleeps again, it has judged the exit.
  ASSERT_TRUE(Eventually([&] {
    return absl::StrContains(
        *os::ReadFile(absl::StrCat("/proc/", SupervisorOf(launch), "/stat")),
        ") S ");
  }));
  EXPECT_EQ(Unwrap(executor_->Poll(launch.attempt_id(), 0)).phase,
            Phase::kRunning);
  MakeRoom();
  const Seen seen = Finish(launch);
  EXPECT_EQ(seen.exit.cause(), Exit::DISK_FULL);
  EXPECT_EQ(seen.reports.size(), 1500);
  EXPECT_TRUE(Log(launch).ends_with("x=1499\nx=1500\n"));
}

TEST_F(FullDiskTest, APreparationThatRunsOutOfRoomIsTriedAgain) {
  for (const bool fits : {false, true}) {
    Launch launch = Script("true");
    internal::Preparation& preparation = *launch.add_preparations();
    preparation.set_folder(disk_ + "/cache");
    *preparation.add_steps() = StepOf(absl::StrCat(
        "head -c ", fits ? "1k" : "2M", " /dev/zero >logs/cache/big"));
    EXPECT_EQ(RunToEnd(launch).exit.cause(),
              fits ? Exit::ENDED : Exit::DISK_FULL);
  }
}

TEST_F(FullDiskTest, AWorkspaceKeepsItsFilesWithoutRoom) {
  Launch launch = Script("echo 1 >model; echo ready; sleep 999");
  Shell("mkdir source; touch source/code");
  launch.mutable_workspace()->set_snapshot(dir_ / "source");
  launch.mutable_workspace()->set_folder(disk_ + "/work");
  launch.mutable_workspace()->set_kept_folder(disk_ + "/kept");
  launch.set_working_dir(disk_ + "/work");
  StartReady(launch);
  Fill();
  Stop(launch);
  EXPECT_EQ(Finish(launch).exit.output_error(), "");
  EXPECT_EQ(Shell("ls logs/kept"), "model\n");
}

TEST_F(FullDiskTest, StopStillWorks) {
  const Launch launch = Script("echo ready; sleep 999");
  StartReady(launch);
  Follow(launch, [](const Seen& seen) { return seen.pid > 0; });
  Fill();
  Stop(launch);
  EXPECT_TRUE(Folder(launch).StopOrders().empty());
  EXPECT_EQ(Finish(launch).exit.cause(), Exit::STOPPED);
}

}  // namespace
}  // namespace kriger::executor
