#include "cli/records.h"

#include <string>

#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "support/proto.h"

namespace kriger::cli {
namespace {

using nlohmann::json;
using test::ParseProto;

TEST(TrialJson, KeepsTypesAndHasNoNaN) {
  const json trial = json::parse(TrialJson(ParseProto<v1::Trial>(R"pb(
    id: 9007199254740993
    state: FAILED
    params {
      key: "n"
      value { int_value: 64 }
    }
    params {
      key: "x"
      value { double_value: 1 }
    }
    params {
      key: "c"
      value { string_value: "010" }
    }
    params {
      key: "b"
      value { bool_value: false }
    }
    params {
      key: "l"
      value { json_value: "[1, 2]" }
    }
    metrics { key: "loss" value: nan }
    metrics { key: "big" value: -inf }
    metrics { key: "exact" value: 0.30000000000000004 }
    reason: "said \"no\"\n"
    directory: "/a\xff"
    end_time { seconds: 86400 nanos: 5000000 }
  )pb")));
  EXPECT_EQ(trial["id"].dump(), "9007199254740993");
  EXPECT_EQ(trial["state"], "FAILED");
  EXPECT_EQ(trial["params"].dump(),
            R"({"b":false,"c":"010","l":[1,2],"n":64,"x":1.0})");
  EXPECT_EQ(trial["metrics"].dump(),
            R"({"big":null,"exact":0.30000000000000004,"loss":null})");
  EXPECT_TRUE(trial.at("objective").is_null());
  EXPECT_TRUE(trial.at("startTime").is_null());
  EXPECT_EQ(trial["endTime"], "1970-01-02T00:00:00.005Z");
  EXPECT_EQ(trial["reason"], "said \"no\"\n");
  EXPECT_EQ(trial["directory"], "/a\uFFFD");
}

TEST(TrialsJson, IsAnArrayEvenOfNone) {
  EXPECT_EQ(json::parse(TrialsJson({})), json::array());
  EXPECT_EQ(json::parse(TrialsJson({v1::Trial(), v1::Trial()})).size(), 2);
}

std::string CsvCellOf(const std::string& text) {
  v1::Trial trial;
  trial.set_state(v1::Trial::QUEUED);
  trial.set_reason(text);
  const std::string csv = TrialsCsv({}, {trial});
  const std::string before = "0,QUEUED,,,";
  const size_t start = csv.find(before) + before.size();
  return csv.substr(start, csv.rfind(",,false") - start);
}

TEST(TrialsCsv, NoCellBecomesAFormula) {
  EXPECT_EQ(CsvCellOf("=1+1"), "'=1+1");
  EXPECT_EQ(CsvCellOf("@SUM(A1)"), "'@SUM(A1)");
  EXPECT_EQ(CsvCellOf("-2+3"), "'-2+3");
  EXPECT_EQ(CsvCellOf("-inf"), "'-inf");
  EXPECT_EQ(CsvCellOf("\t+A1"), "\"'\t+A1\"");
  EXPECT_EQ(CsvCellOf("-7.5e-05"), "-7.5e-05");
  EXPECT_EQ(CsvCellOf("a,\"b\"\n"), "\"a,\"\"b\"\"\n\"");
}

TEST(TrialsCsv, GivesEveryColumnItsOwnName) {
  const auto study = ParseProto<v1::Study>(R"pb(
    config {
      hyperparameters {
        params { parameter_name: "z" }
        params { parameter_name: "step" }
      }
    }
  )pb");
  const auto trial = ParseProto<v1::Trial>(R"pb(
    id: 1
    state: SUCCEEDED
    objective: 0.5
    step: 3
    params {
      key: "step"
      value { int_value: 2 }
    }
    metrics { key: "z" value: 0.5 }
    metrics { key: "bad" value: nan }
  )pb");
  EXPECT_EQ(
      TrialsCsv(study, {trial}),
      "id,state,objective,step,z,params.step,bad,metrics.z,reason,"
      "directory,discarded,name,description,sourceCommit,outputUri,modelUri,"
      "violations,confirms\n"
      "1,SUCCEEDED,0.5,3,,2,,0.5,,,false,,,,,,,\n");
}

}  // namespace
}  // namespace kriger::cli
