#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "job/launch.h"
#include "support/proto.h"
#include "support/status.h"

namespace kriger::job {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::UnorderedElementsAre;

internal::Launch LaunchOfJob(const std::string& job,
                             const std::string& plan = "",
                             const std::string& params = "") {
  return test::Unwrap(MakeLaunch(
      test::ParseProto<v1::StudyConfig>("job { working_dir: '/code' " + job +
                                        "}"),
      test::ParseProto<v1::Trial>("id: 3 directory: '/runs/3'" + params),
      {.environment = {{"PATH", "/mine"},
                       {"KEY", "hush"},
                       {"OTHER", "mine"},
                       {"SLURM_JOB_ID", "7"},
                       {"CUDA_VISIBLE_DEVICES", "2"}},
       .report_address = "unix:/home/socket",
       .report_token = "token",
       .attempt_id = "a1",
       .log_path = "/home/logs/3.log",
       .plan = test::ParseProto<internal::JobPlan>(plan),
       .plan_folder = PlanFolder("/home/plans/p"),
       .cache_folder = "/home/cache"}));
}

std::vector<std::string> Shipments(const internal::Launch& launch) {
  std::vector<std::string> all;
  for (const auto& shipment : launch.placement().shipments()) {
    all.push_back(absl::StrCat(shipment.source(),
                               shipment.is_writable() ? " <> " : " > ",
                               shipment.target()));
  }
  return all;
}

constexpr char kPlan[] = R"pb(
  snapshot { digest: "d" }
  inputs {
    key: "a"
    value { location: "/data/a" key: "k" }
  }
  inputs {
    key: "b"
    value { location: "/nfs/b" }
  }
)pb";

TEST(SiteTest, AWorkerIsSentAllThatItDoesNotShare) {
  const internal::Launch launch = LaunchOfJob(
      "command: ['t', '{trial.dir}', '{inputs.a}', '{inputs.b}']"
      "executor { type: 'worker' shared_paths: '/nfs' }",
      kPlan);
  EXPECT_THAT(launch.command(),
              ElementsAre("t", "/kriger.site/work/a1/3",
                          "/kriger.site/cache/sent/k/a", "/nfs/b"));
  EXPECT_THAT(Shipments(launch),
              UnorderedElementsAre("/runs/3 <> /kriger.site/work/a1/3",
                                   "/home/plans/p > /kriger.site/cache/plans/p",
                                   "/data/a > /kriger.site/cache/sent/k/a"));
}

TEST(SiteTest, AContainerSeesTheJobsFoldersAndNotTheServersSocket) {
  const internal::Launch launch =
      LaunchOfJob("command: 't' executor { type: 'container' }", kPlan);
  EXPECT_THAT(Shipments(launch),
              UnorderedElementsAre("/runs <> /runs", "/home/logs <> /home/logs",
                                   "/home/cache <> /home/cache",
                                   "/home/plans/p > /home/plans/p",
                                   "/data/a > /data/a", "/nfs/b > /nfs/b"));
  EXPECT_THAT(launch.environment(), Not(Contains(HasSubstr("KRIGER_REPORT_"))));
}

TEST(SiteTest, AnImageGetsOnlyTheVariablesThatTheJobNames) {
  const internal::Launch launch = LaunchOfJob(
      "command: 't' secret_env: 'KEY' executor { type: 'kubernetes' }");
  EXPECT_THAT(launch.environment(), Contains("KEY=hush"));
  EXPECT_THAT(launch.environment(), Not(Contains(HasSubstr("mine"))));
}

TEST(SiteTest, ASlurmNodeKeepsItsOwnDevicesAndAllocation) {
  const internal::Launch launch = LaunchOfJob(
      "command: 't' resources { cpus: 4 } executor { type: 'slurm' }");
  EXPECT_THAT(launch.environment(), Contains("OTHER=mine"));
  EXPECT_THAT(launch.environment(), Contains("OMP_NUM_THREADS=4"));
  EXPECT_THAT(launch.environment(), Not(Contains(HasSubstr("SLURM_"))));
  EXPECT_THAT(launch.environment(), Not(Contains(HasSubstr("CUDA_"))));
}

TEST(SiteTest, ArgumentsReplaceAnImagesOwnAndParametersOnlyItsFlags) {
  const auto command = [](const std::string& own, const std::string& job) {
    const internal::Launch launch = LaunchOfJob(
        job + " image: 'i' code_in_image: true executor { type: 'container' }",
        "images { key: 'i' value { entrypoint: 'python' arguments: '" + own +
            "' } }",
        "params { key: 'x' value { int_value: 1 } }");
    EXPECT_EQ(launch.working_dir(), "");
    return launch.command();
  };
  EXPECT_THAT(command("a.py", ""), ElementsAre("python", "a.py", "--x=1"));
  EXPECT_THAT(command("--help", ""), ElementsAre("python", "--x=1"));
  EXPECT_THAT(command("a.py", "args: 'b.py'"),
              ElementsAre("python", "b.py", "--x=1"));
}

}  // namespace
}  // namespace kriger::job
