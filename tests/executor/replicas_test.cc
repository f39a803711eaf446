// How the local executor handles Launch.replicas.

#include "base/proto_time.h"
#include "executor/local_fixture.h"
#include "gmock/gmock.h"
#include "supervisor/reports.h"

namespace kriger::executor {
namespace {

using internal::Launch;
using LocalReplicas = LocalFixture;
using ::testing::HasSubstr;
using ::testing::Not;

internal::Replica& AddReplica(const std::string& name,
                              const std::string& script, Launch& launch) {
  internal::Replica& replica = *launch.add_replicas();
  replica.set_name(name);
  if (!script.empty()) {
    *replica.mutable_command() = launch.command();
    replica.set_command(2, script);
  }
  return replica;
}

TEST_F(LocalReplicas, OnlyTheChiefsMetricsCount) {
  Launch launch = Script(R"(
      echo "{\"metrics\": {\"a\": $N}}" >>"$KRIGER_REPORT_FILE"
      echo "{\"b\": \"$N\"}" >"$CLOUD_ML_HP_METRIC_FILE"
      printf 'c=%s token %s' $N ${KRIGER_REPORT_TOKEN-none}; sleep 0.1; echo)");
  launch.add_environment("KRIGER_REPORT_TOKEN=secret");
  SetDuration(absl::Hours(1), launch.mutable_grace_period());
  AddReplica("chief", "", launch).add_environment("N=1");
  AddReplica("worker-0", "", launch).add_environment("N=2");
  const Seen seen = RunToEnd(launch);
  EXPECT_EQ(seen.reports.size(), 3);
  for (const char* metric : {"a", "b", "c"}) {
    EXPECT_TRUE(test::CurveOf(seen.reports, metric).ends_with(":1"));
  }
  EXPECT_THAT(Log(launch), HasSubstr("c=1 token secret\n"));
  EXPECT_THAT(Log(launch), HasSubstr("[worker-0] c=2 token none\n"));
}

TEST_F(LocalReplicas, ReplicasAgreeOnPortsThatNoOtherTrialHas) {
  for (int trial = 0; trial < 8; ++trial) {
    Launch launch = Script("echo $ALL >>addresses; sleep 999");
    for (const char* name : {"chief", "worker-0"}) {
      AddReplica(name, "", launch)
          .add_environment(
              "ALL={kriger.host.0}:{kriger.port.0} "
              "{kriger.host.1}:{kriger.port.1}");
    }
    ASSERT_OK(executor_->Start(launch));
  }
  ASSERT_TRUE(Eventually(
      [&] { return Shell("touch addresses; wc -l <addresses") == "16\n"; }));
  EXPECT_EQ(Shell("sort -u addresses | wc -l"), "8\n");
  EXPECT_EQ(Shell("xargs -n1 <addresses | sort -u | grep -c "
                  "'^127.0.0.1:2[0-9]\\{4\\}$'"),
            "16\n");
  EXPECT_EQ(
      Shell("for p in $(grep -o '2[0-9]\\{4\\}' addresses | sort -u); do grep "
            "-o \"@kriger-port-$p\" /proc/net/unix; done | sort -u | wc -l"),
      "16\n");
}

TEST_F(LocalReplicas, AReplicaIsToldHowManyGpusItHas) {
  for (const auto& [visible, count] : {std::pair{"", "1"}, {"3,5", "2"}}) {
    Launch launch = Script("echo $N");
    launch.add_environment(absl::StrCat("CUDA_VISIBLE_DEVICES=", visible));
    launch.mutable_resources()->set_gpus(4);
    AddReplica("chief", "", launch).add_environment("N={kriger.gpus}");
    RunToEnd(launch);
    EXPECT_EQ(Log(launch), absl::StrCat(count, "\n"));
  }
}

TEST_F(LocalReplicas, AReplicasFailureEndsTheTrialAndIsNamed) {
  Launch launch = Script("sleep 999");
  AddReplica("chief", "", launch);
  AddReplica("worker-0", "true", launch);
  AddReplica("worker-1", "echo 'KeyError: 1' >&2; exit 3", launch);
  EXPECT_EQ(RunToEnd(launch).exit.ShortDebugString(),
            R"(exit_code: 3 detail: "worker-1 failed: KeyError: 1")");
}

TEST_F(LocalReplicas, AReplicaThatCannotStartEndsTheOthers) {
  Launch launch = Script("sleep 999");
  AddReplica("chief", "", launch);
  AddReplica("ps-0", "", launch).add_command("pyton");
  EXPECT_EQ(
      RunToEnd(launch).exit.ShortDebugString(),
      R"(cause: NOT_STARTED detail: "ps-0: cannot run pyton: not found on PATH")");
}

TEST_F(LocalReplicas, AfterTheChiefServersEndAtOnceAndWorkersFinish) {
  Launch launch = Script("until test -e serving; do sleep 0.01; done");
  SetDuration(absl::Hours(1), launch.mutable_grace_period());
  AddReplica("chief", "", launch);
  AddReplica("ps-0",
             "trap 'touch ended; exit 1' TERM; touch serving; while :; do "
             "sleep 0.01; done",
             launch)
      .set_is_server(true);
  AddReplica(
      "worker-0",
      "until test -e ended; do sleep 0.01; done; sleep 0.7; echo saved; exit 1",
      launch);
  EXPECT_EQ(RunToEnd(launch).exit.ShortDebugString(), "exit_code: 0");
  EXPECT_THAT(Log(launch), HasSubstr("[worker-0] saved\n"));
  EXPECT_THAT(Events(launch), Not(HasSubstr("stopping")));
}

TEST_F(LocalReplicas, AWorkerThatNeverEndsIsEnded) {
  Launch launch = Script("true");
  AddReplica("chief", "", launch);
  AddReplica("worker-0", "trap '' TERM; sleep 999", launch);
  EXPECT_EQ(RunToEnd(launch).exit.ShortDebugString(), "exit_code: 0");
  EXPECT_THAT(Events(launch), HasSubstr("worker-0 was killed by SIG"));
}

TEST_F(LocalReplicas, ATimeOutReachesAllReplicas) {
  Launch launch = Script("sleep 999");
  SetDuration(absl::Milliseconds(50), launch.mutable_timeout());
  SetDuration(absl::Hours(1), launch.mutable_grace_period());
  for (const char* name : {"chief", "worker-0"}) AddReplica(name, "", launch);
  EXPECT_EQ(RunToEnd(launch).exit.ShortDebugString(),
            "cause: TIMED_OUT signal: 15");
  EXPECT_THAT(Events(launch), HasSubstr("worker-0 was killed by SIGTERM"));
}

}  // namespace
}  // namespace kriger::executor
