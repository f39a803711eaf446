#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "job/launch.h"
#include "job/locations.h"
#include "job/rclone.h"
#include "nlohmann/json.hpp"
#include "study/values.h"
#include "support/proto.h"

namespace kriger::job {
namespace {

using Json = nlohmann::json;
using ::testing::ElementsAre;
using ::testing::IsSupersetOf;
using ::testing::Pair;

internal::Launch LaunchOf(const std::string& config,
                          const Params& params = {}) {
  auto trial = test::ParseProto<v1::Trial>("id: 3 directory: '/runs/3'");
  *trial.mutable_params() = ToProto(params);
  return MakeLaunch(test::ParseProto<v1::StudyConfig>(config), trial, {})
      .value();
}

template <typename Process>
os::Environment VariablesOf(const Process& process) {
  return os::ParseEnvironment(process.environment());
}

TEST(ConventionTest, TfConfigNamesTheTrialOnlyWhenTuning) {
  const auto task = [](const std::string& space) {
    const auto launch = LaunchOf(space + "job { command: 'x' }");
    return Json::parse(VariablesOf(launch).at("TF_CONFIG"))["task"];
  };
  EXPECT_EQ(task(""), Json({{"type", "chief"}, {"index", 0}}));
  EXPECT_EQ(task("hyperparameters { params {} }")["trial"], "3");
}

TEST(ConventionTest, VertexHasNoTfConfigForOneReplica) {
  const auto variables =
      VariablesOf(LaunchOf("job { command: 'x' convention: 'vertex' }"));
  EXPECT_FALSE(variables.contains("TF_CONFIG"));
  EXPECT_EQ(variables.at("AIP_MODEL_DIR"), "/runs/3/model/");
  EXPECT_EQ(Json::parse(variables.at("CLUSTER_SPEC"))["task"]["type"],
            "workerpool0");
}

TEST(ConventionTest, ParametersThatShareANameArePassedUnderIt) {
  const auto launch = LaunchOf(
      R"pb(hyperparameters {
             params { parameter_name: 'sgd.lr' passed_as: 'lr' }
             params { parameter_name: 'adam.lr' passed_as: 'lr' }
           }
           job { command: 'x' })pb",
      {{"adam.lr", 0.5}});
  EXPECT_THAT(launch.command(), ElementsAre("x", "--lr=0.5"));
  EXPECT_EQ(VariablesOf(launch).at("KRIGER_PARAMS"), R"({"lr": 0.5})");
}

TEST(ConventionTest, PaiValuesReadAsPythonPrintsThem) {
  const auto launch = LaunchOf(
      R"pb(job {
             command: [ 'x', '$PAI_USER_ARGS' ]
             convention: 'pai'
             arg_style: NONE
             fixed_params {
               key: 'list'
               value { json_value: '["it\'s",null,{"a":1.0}]' }
             }
           })pb",
      {{"a-b", true}, {"lr", -1e-05}});
  EXPECT_THAT(launch.command(),
              ElementsAre("x", "--a-b", "True", "--list",
                          R"(["it's", None, {'a': 1.0}])", "--lr", "-0.00001"));
  EXPECT_THAT(VariablesOf(launch),
              IsSupersetOf(
                  {Pair("PAI_HPS_A_B", "True"), Pair("PAI_HPS_LR", "-1e-05")}));
  EXPECT_TRUE(launch.mounts().empty());
}

TEST(ClusterTest, OnlyTheChiefAndTheWorkersHaveRanks) {
  const auto launch = LaunchOf(R"pb(
    job {
      command: 'x'
      args: 'own'
      resources { gpus: 0.5 }
      worker_pools { role: EVALUATOR count: 1 args: 'evaluate' }
      worker_pools {
        role: PARAMETER_SERVER
        count: 1
        resources { gpus: 0 }
      }
      worker_pools { count: 1 }
    })pb");
  ASSERT_EQ(launch.replicas_size(), 4);
  EXPECT_EQ(launch.resources().gpus(), 2);
  EXPECT_THAT(VariablesOf(launch.replicas(1)),
              IsSupersetOf({Pair("RANK", "1"), Pair("WORLD_SIZE", "2")}));
  EXPECT_TRUE(launch.replicas(2).is_server());
  EXPECT_FALSE(VariablesOf(launch.replicas(2)).contains("RANK"));
  EXPECT_THAT(launch.replicas(3).command(), ElementsAre("x", "evaluate"));
  const Json config =
      Json::parse(VariablesOf(launch.replicas(3)).at("TF_CONFIG"));
  EXPECT_EQ(config["task"]["type"], "evaluator");
  EXPECT_EQ(config["cluster"].size(), 3);
  EXPECT_EQ(config["cluster"]["ps"][0], "{kriger.host.2}:{kriger.port.2}");
}

TEST(LocationsTest, TheLongestWholePrefixCounts) {
  UriMap uris;
  uris["gs://"] = "/all";
  uris["gs://data/"] = "/data";
  uris["gs://data/big"] = "mine:";
  EXPECT_EQ(Locate("gs://data", uris), "/data");
  EXPECT_EQ(Locate("gs://data/bigger", uris), "/data/bigger");
  EXPECT_EQ(Locate("gs://data/big/x", uris), "mine:x");
  EXPECT_EQ(Locate("gs://data-2/x", uris), "/all/data-2/x");
  EXPECT_EQ(Locate("s3://data/x", uris), "s3://data/x");
  EXPECT_EQ(
      RewriteUris("--a=gs://data/x,/gcs/b/y /home/gcs/b logs://data", uris),
      "--a=/data/x,/all/b/y /home/gcs/b logs://data");
}

TEST(RcloneTest, WithoutCredentialsNoMetadataAddressIsAsked) {
  const os::Environment none = {{"HOME", "/nowhere"}};
  EXPECT_THAT(FindRemote("s3://b/k", none).value().variables,
              IsSupersetOf({Pair("RCLONE_CONFIG_KRIGER_ENV_AUTH", "false"),
                            Pair("AWS_EC2_METADATA_DISABLED", "true")}));
  EXPECT_EQ(FindRemote("gs://b/k", none)
                .value()
                .variables.at("RCLONE_CONFIG_KRIGER_ANONYMOUS"),
            "true");
  const Remote oss = FindRemote("oss://b.oss.example/k", none).value();
  EXPECT_EQ(oss.path, "kriger:b/k");
  EXPECT_THAT(
      oss.variables,
      IsSupersetOf({Pair("RCLONE_CONFIG_KRIGER_ENV_AUTH", "false"),
                    Pair("RCLONE_CONFIG_KRIGER_ENDPOINT", "oss.example")}));
}

}  // namespace
}  // namespace kriger::job
