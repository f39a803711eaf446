// How the local executor handles the files of a launch: its workspace,
// fixtures, mounts and outputs.

#include <unistd.h>

#include <csignal>

#include "absl/strings/str_replace.h"
#include "base/proto_time.h"
#include "executor/local_fixture.h"
#include "gmock/gmock.h"
#include "os/files.h"
#include "os/spawn.h"
#include "supervisor/reports.h"

namespace kriger::executor {
namespace {

using internal::Exit;
using internal::Launch;
using LocalFiles = LocalFixture;
using ::testing::HasSubstr;

constexpr char kSource[] = R"(
    mkdir -p source/lib source/empty; cd source
    for name in a b c lib/d; do echo $name >$name; done; ln -s lib/d link
    chmod 555 a lib; chmod 444 b c; touch -d 2001-01-01 a b c)";

// Each file with its contents.
std::string Contents(const std::string& folder) {
  return "cd " + folder + "; grep -r '' . | sort | tr '\\n' ' '";
}

Launch InWorkspace(Launch launch, const std::string& snapshot = "source") {
  internal::Workspace& workspace = *launch.mutable_workspace();
  workspace.set_snapshot(launch.working_dir() + "/" + snapshot);
  workspace.set_folder(launch.working_dir() + "/trials/.work");
  workspace.set_kept_folder(launch.trial_dir() + "/kept");
  launch.set_working_dir(workspace.folder());
  return launch;
}

void Bind(const std::string& source, const std::string& target,
          internal::Binding* binding) {
  binding->set_source(source);
  binding->set_target(target);
}

TEST_F(LocalFiles, AWorkspaceIsAFaithfulWritableCopy) {
  Shell(kSource);
  const Launch launch = InWorkspace(
      Script("stat -c '%a %n' a b lib empty; date -r a +%Y; readlink link"));
  RunToEnd(launch);
  EXPECT_EQ(Log(launch), "755 a\n644 b\n755 lib\n" +
                             Shell("cd source; stat -c '%a %n' empty") +
                             "2001\nlib/d\n");
  EXPECT_EQ(Shell("find trials"), "trials\ntrials/1\n");
}

TEST_F(LocalFiles, OnlyWhatTheTrialWroteIsKeptAndItReturns) {
  Shell(kSource);
  // After the move, c has the size and time that it had.
  RunToEnd(InWorkspace(Script(R"(
      mv b c; touch a; echo 1 >lib/new; mkdir made lib/__pycache__; mkfifo pipe
      echo 2 >lib/__pycache__/d.pyc; mkdir locked; echo 3 >locked/e; chmod 500 locked)")));
  EXPECT_EQ(Shell("cd trials; find . | sort | xargs"),
            ". ./1 ./1/kept ./1/kept/c ./1/kept/lib ./1/kept/lib/new "
            "./1/kept/locked ./1/kept/locked/e ./1/kept/made\n");
  const Launch retry =
      InWorkspace(Script("(" + Contents(".") + "); rm -r locked"));
  RunToEnd(retry);
  EXPECT_EQ(Log(retry),
            "./a:a ./b:b ./c:b ./lib/d:lib/d ./lib/new:1 ./locked/e:3 \n");
  EXPECT_EQ(Shell(Contents("trials/1/kept")), "./c:b ./lib/new:1 ");
  EXPECT_EQ(Shell(Contents("source")), "./a:a ./b:b ./c:c ./lib/d:lib/d ");
}

TEST_F(LocalFiles, ALostAttemptsFilesSurviveAndHideNoNewCode) {
  Shell(kSource);
  RunToEnd(InWorkspace(Script("echo 1 >first")));
  EXPECT_EQ(RunToEnd(InWorkspace(
                         Script("echo 2 >second; echo mine >b; kill -9 $PPID")))
                .phase,
            Progress::Phase::kLost);
  Shell(
      "chmod -R u+w source; rm -r source; mkdir mended; echo new | tee "
      "mended/a mended/b");
  const Launch retry = InWorkspace(Script(Contents(".")), "mended");
  RunToEnd(retry);
  EXPECT_EQ(Log(retry), "./a:new ./b:mine ./first:1 ./second:2 \n");
}

TEST_F(LocalFiles, FixturesLastAsLongAsTheCommand) {
  Shell(std::string(kSource) + "; mkdir ../data; echo row >../data/rows");
  Launch launch = InWorkspace(
      Script("cat lib/rows in/data/rows ../1/config/c; echo 1 >../1/model/m"));
  Bind(dir_ / "data", dir_ / "trials/.work/lib", launch.add_links());
  Bind(dir_ / "data", dir_ / "trials/.work/in/data", launch.add_links());
  launch.add_folders(dir_ / "trials/1/model");
  launch.add_folders(dir_ / "trials/1/logs/unused");
  launch.set_model_dir(dir_ / "trials/1/model");
  internal::File& file = *launch.add_files();
  file.set_path(dir_ / "trials/1/config/c");
  file.set_content("config\n");
  EXPECT_TRUE(RunToEnd(launch).exit.has_model());
  EXPECT_EQ(Log(launch), "row\nrow\nconfig\n");
  EXPECT_EQ(Shell("find trials data | xargs"),
            "trials trials/1 trials/1/model trials/1/model/m data data/rows\n");
}

TEST_F(LocalFiles, ParallelTrialsShareALinkAndNoneReplacesAFile) {
  const auto linked = [&](const std::string& script) {
    Launch launch = Script(script);
    Bind("/usr", dir_ / "data", launch.add_links());
    return launch;
  };
  const Launch slow =
      linked("echo ready; until test -e go; do sleep 0.01; done; test -d data");
  StartReady(slow);
  EXPECT_EQ(RunToEnd(linked("test -d data")).exit.ShortDebugString(),
            "exit_code: 0");
  Shell("touch go");
  EXPECT_EQ(Finish(slow).exit.ShortDebugString(), "exit_code: 0");
  Shell("test ! -L data; echo mine >data");
  EXPECT_THAT(RunToEnd(linked("true")).exit.detail(),
              HasSubstr("/data: File exists"));
  EXPECT_EQ(Shell("cat data"), "mine\n");
}

TEST_F(LocalFiles, OutputsAreCopiedOnFailureAndMovedOnSuccess) {
  Shell(kSource);
  const auto run = [&](const std::string& script) {
    Launch launch = InWorkspace(Script(script));
    launch.set_output_dir(launch.working_dir() + "/out");
    EXPECT_EQ(RunToEnd(launch).exit.output_error(), "");
    return Events(launch);
  };
  EXPECT_THAT(run("true"), HasSubstr("/out does not exist"));
  run("mkdir out; echo 1 >out/m; false");
  EXPECT_EQ(Shell(Contents("trials")), "./1/kept/out/m:1 ./1/m:1 ");
  Shell("echo user >trials/1/old");
  run("echo 2 >>out/m; echo out | tee out/both out/old; echo direct "
      ">../1/both");
  EXPECT_EQ(Shell(Contents("trials")),
            "./1/both:out ./1/both~:direct ./1/m:1 ./1/m:2 ./1/old:out "
            "./1/old~:user ");
}

TEST_F(LocalFiles, TheOutputFolderMayBeTheWorkingFolder) {
  Shell(kSource);
  Launch copied = InWorkspace(Script("echo 1 >m"));
  copied.set_output_dir(copied.working_dir());
  RunToEnd(copied);
  EXPECT_EQ(Shell("ls -A trials/1 | xargs"), "a b c empty lib link m\n");

  Launch in_place = Script("echo 1 >m");
  Shell("mkdir -p here/1; echo other >here/1/m");
  in_place.set_working_dir(dir_ / "here");
  in_place.set_output_dir(dir_ / "here");
  in_place.set_trial_dir(dir_ / "here/2");
  RunToEnd(in_place);
  EXPECT_EQ(Shell(Contents("here")), "./1/m:other ./2/m:1 ./m:1 ");
}

TEST_F(LocalFiles, TheUploadFollowsAStopAndIgnoresOrders) {
  Launch launch = Script("echo ready; sleep 999");
  *launch.mutable_upload() =
      StepOf("until test -e go; do sleep 0.01; done; sleep 0.1; echo x=1");
  launch.set_upload_uri("s3://b/1");
  StartReady(launch);
  Stop(launch);
  Follow(launch, [](const Seen& seen) { return !seen.activities.empty(); });
  Stop(launch, 0.001);
  Shell("touch go");
  const Seen seen = Finish(launch);
  EXPECT_EQ(seen.exit.ShortDebugString(),
            R"(cause: STOPPED signal: 15 uploaded_to: "s3://b/1")");
  EXPECT_TRUE(seen.reports.empty());
  EXPECT_THAT(Events(launch), HasSubstr("\nuploaded to s3://b/1\n"));
}

TEST_F(LocalFiles, AFailedUploadKeepsTheResult) {
  Launch launch = Script("true");
  *launch.mutable_upload() = StepOf("echo denied >&2; exit 7");
  launch.set_upload_uri("s3://b/1");
  EXPECT_EQ(
      RunToEnd(launch).exit.ShortDebugString(),
      R"(exit_code: 0 output_error: "uploading to s3://b/1 failed: sh exited with code 7:\ndenied")");
}

Launch Mounted(Launch launch) {
  Bind(launch.working_dir(), "/kriger-test/code", launch.add_mounts());
  Bind(launch.trial_dir(), "/kriger-test/output/model", launch.add_mounts());
  return launch;
}

bool CanMount() {
  return os::RunForOutput({{"bwrap", "--dev-bind", "/", "/", "true"}},
                          absl::Minutes(1))
      .ok();
}

TEST_F(LocalFiles, MountsChangeNothingElse) {
  if (!CanMount()) GTEST_SKIP() << "bubblewrap does not work here";
  const std::string surroundings =
      "ls /dev/null; id -u; readlink /proc/self/ns/pid /proc/self/ns/net; ";
  Launch launch = Mounted(
      Script(surroundings + "pwd; echo 1 >../output/model/m; echo 2 >$0/host; "
                            "ls /usr/kriger-test; kill -KILL $$"));
  launch.add_command(dir_.path());
  // Root could make this mount point, and would leave it behind.
  if (getuid() == 0) {
    launch.set_command(
        2, absl::StrReplaceAll(launch.command(2),
                               {{"/usr/kriger-test", "../output/model"}}));
  } else {
    Bind(launch.trial_dir(), "/usr/kriger-test", launch.add_mounts());
  }
  EXPECT_EQ(RunToEnd(launch).exit.signal(), SIGKILL);
  EXPECT_EQ(Log(launch), Shell(surroundings) + "/kriger-test/code\nm\n");
  EXPECT_EQ(Shell("cat trials/1/m host"), "1\n2\n");
  EXPECT_FALSE(os::Exists("/kriger-test"));
}

TEST_F(LocalFiles, AMountedCommandHasItsGracePeriod) {
  if (!CanMount()) GTEST_SKIP() << "bubblewrap does not work here";
  Launch launch =
      Mounted(Script("trap 'sleep 0.3; echo x=1; exit 5' TERM; echo ready; "
                     "while :; do sleep 0.01; done"));
  SetDuration(absl::Hours(1), launch.mutable_grace_period());
  StartReady(launch);
  Stop(launch);
  const Seen seen = Finish(launch);
  EXPECT_EQ(seen.exit.ShortDebugString(), "cause: STOPPED exit_code: 5");
  EXPECT_EQ(test::CurveOf(seen.reports, "x"), "-:1");
}

TEST_F(LocalFiles, WhatKeepsMountsFromWorkingIsNamed) {
  const auto detail = [&](const std::string& program) {
    Launch launch = Mounted(Script("true"));
    launch.set_command(0, program);
    launch.set_environment(0, "PATH=" + dir_.path());
    const Exit exit = RunToEnd(launch).exit;
    EXPECT_EQ(exit.cause(), Exit::NOT_STARTED);
    return exit.detail();
  };
  EXPECT_EQ(detail("pyton"), "cannot run pyton: not found on PATH");
  EXPECT_EQ(detail("/bin/sh"),
            "cannot provide /kriger-test/code: bwrap is not on PATH; install "
            "bubblewrap");
  Shell(
      R"(printf '#!/bin/sh\necho no namespaces; exit 1' >bwrap; chmod +x bwrap)");
  EXPECT_THAT(detail("/bin/sh"), HasSubstr("bwrap failed: no namespaces"));
}

}  // namespace
}  // namespace kriger::executor
