// Lists of runs, and the user's settings.

#include "loading.h"
#include "support/temp_dir.h"

namespace kriger::test {
namespace {

absl::StatusOr<std::vector<v1::RunSpec>> RunsOf(const std::string& text) {
  return config::LoadRuns({text, "runs.yaml", "/project"});
}

TEST(Runs, KeepTheirTypesAndGetAbsolutePaths) {
  const std::vector<v1::RunSpec> runs = Unwrap(RunsOf(R"([
    {"name": "a", "description": "first",
     "params": {"n": 10, "lr": 1.0, "id": "10", "on": true, "no": null,
                "net": {"sizes": [1, 2.5, "3"]}},
     "source": "v2/train.py", "inputs": {"data": "s3://b/d"}},
    {}])"));
  ASSERT_EQ(runs.size(), 2);
  ExpectProto(runs[0], R"(
    name: "a" description: "first"
    params { key: "n" value { int_value: 10 } }
    params { key: "lr" value { double_value: 1 } }
    params { key: "id" value { string_value: "10" } }
    params { key: "on" value { bool_value: true } }
    params { key: "no" value { json_value: "null" } }
    params { key: "net" value { json_value: '{"sizes":[1,2.5,"3"]}' } }
    source { uri: "/project/v2/train.py" }
    inputs { key: "data" value: "s3://b/d" })");
  ExpectProto(runs[1], "");
}

TEST(Runs, MayBeSpeltAsOnUbiOps) {
  const std::string run =
      "{name: a, parameters: {n: 1}, training_code: t.zip, training_data: "
      "'ubiops-file://default/d.csv'}";
  for (const std::string& text : {run, "- " + run, "runs: [" + run + "]"}) {
    ExpectProto(Unwrap(RunsOf(text)).at(0), R"(
      name: "a" params { key: "n" value { int_value: 1 } }
      source { uri: "/project/t.zip" }
      inputs { key: "training_data" value: "ubiops-file://default/d.csv" })");
  }
}

TEST(Runs, ErrorsHaveTheirLines) {
  for (const auto& [text, error] : std::vector<Case>{
           {"", "there are no runs"},
           {"runs: []", "there are no runs"},
           {"- {}\n- a", "runs.yaml:2:3: error: a run must be a map"},
           {"- {}\n- {nmae: a}", "2:4: error: unknown key 'nmae'; did you"},
           {"- {lr: 1}", "the keys here are name, description, params"},
           {"- {parameters: [1]}", "parameters must be a map"},
           {"- {params: {}, parameters: {}}", "means the same as params"},
           {"- {inputs: {a/b: c}}", "cannot name an input"},
           {"runs: [{}]\nname: a", "2:1: error: unknown key 'name'"}}) {
    EXPECT_TRUE(Has(MessageOf(RunsOf(text)), error)) << text;
  }
}

class Settings : public ::testing::Test {
 protected:
  absl::StatusOr<internal::Settings> Load(const std::string& text) {
    WriteFile(folder_ / "settings.yaml", text);
    return config::LoadSettings({{"HOME", "/home/u"}}, home_);
  }

  const TempDir folder_;
  const os::Home home_ = os::Home(folder_.path());
};

TEST_F(Settings, MapUrisEnvironmentsAndMachines) {
  WriteFile(folder_ / "tf/conda-meta/history");
  const internal::Settings settings = Unwrap(Load(R"(
uris:
  gs://a: ~/data/
  gs://b/c: mirror
  s3://d: minio:d
environments:
  2.10: ~/venvs/tf
  python3.7: /usr/bin/python3.7
  pytorch*: torch
  local: ./tf
  gcr.io/x:1: {conda: env.yml, requirements: r.txt, packages: [six]}
machines:
  box: {cpus: 2, memory: 1Gi, gpus: 0}
)"));
  EXPECT_EQ(settings.uris().at("gs://a"), "/home/u/data");
  EXPECT_EQ(settings.uris().at("gs://b/c"), folder_ / "mirror");
  EXPECT_EQ(settings.uris().at("s3://d"), "minio:d");
  const auto& environments = settings.environments();
  ExpectProto(environments.at("2.10"), "python: '/home/u/venvs/tf'");
  ExpectProto(environments.at("python3.7"), "python: '/usr/bin/python3.7'");
  ExpectProto(environments.at("pytorch*"), "conda: 'torch'");
  EXPECT_EQ(environments.at("local").conda(), folder_ / "tf");
  EXPECT_EQ(environments.at("gcr.io/x:1").conda(), folder_ / "env.yml");
  EXPECT_EQ(environments.at("gcr.io/x:1").requirements(), folder_ / "r.txt");
  EXPECT_EQ(environments.at("gcr.io/x:1").packages(0), "six");
  ExpectProto(settings.machines().at("box"),
              "cpus: 2 memory_bytes: 1073741824 gpus: 0");
}

TEST_F(Settings, OnlyANamedFileMustExist) {
  ExpectProto(Unwrap(config::LoadSettings({}, home_)), "");
  ExpectProto(Unwrap(Load("# nothing yet")), "");
  const os::Environment named = {{"KRIGER_SETTINGS", "own.yaml"},
                                 {"PWD", folder_.path()}};
  EXPECT_TRUE(Has(MessageOf(config::LoadSettings(named, home_)), "own.yaml"));
  WriteFile(folder_ / "own.yaml", "uris: {'gs://a': /a}");
  EXPECT_EQ(Unwrap(config::LoadSettings(named, home_)).uris().size(), 1);
}

TEST_F(Settings, ErrorsHaveTheirLines) {
  for (const auto& [text, error] : std::vector<Case>{
           {"- a", "the settings are a list"},
           {"uri: {}", "settings.yaml:1:1: error: unknown key 'uri'; did you"},
           {"uris: {bucket: /a}", "1:8: error: 'bucket' is not the start of"},
           {"uris: {'gs://a': ''}", "stands for nothing"},
           {"environments: {a: {runtime: b}}", "looked up here again"},
           {"environments: {a: {conda: b, python: c}}", "conda and python"},
           {"machines: {a: {memory: 4}}", "is not a size with a unit"},
           {"machines: {a: {gpus: 1.5}}", "gpus cannot be 1.5"},
           {"machines: {a: {machineType: b}}", "cannot name another"}}) {
    EXPECT_TRUE(Has(MessageOf(Load(text)), error)) << text;
  }
}

}  // namespace
}  // namespace kriger::test
