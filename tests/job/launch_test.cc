#include "job/launch.h"

#include <array>
#include <cstdio>
#include <string>
#include <vector>

#include "base/text.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "job/command.h"
#include "job/fingerprint.h"
#include "os/files.h"
#include "support/proto.h"
#include "support/status.h"
#include "support/temp_dir.h"

namespace kriger::job {
namespace {

using ::testing::ElementsAre;

constexpr absl::string_view kAwkward =
    "a 'b' \"c\" $(echo x) `echo y` \\ * {n}";

v1::StudyConfig Config(const std::string& job) {
  return test::ParseProto<v1::StudyConfig>("job { working_dir: '/' " + job +
                                           "}");
}

v1::Trial TrialWith(const Params& params) {
  auto trial =
      test::ParseProto<v1::Trial>("id: 3 seed: 42 directory: '/runs/3'");
  *trial.mutable_params() = ToProto(params);
  return trial;
}

std::string OutputOf(const std::vector<std::string>& command) {
  FILE* pipe = popen(ShellJoin(command).c_str(), "r");
  std::array<char, 4096> buffer;
  const size_t size = std::fread(buffer.data(), 1, buffer.size(), pipe);
  pclose(pipe);
  return {buffer.data(), size};
}

TEST(CommandTest, AppendsParametersThatAreNotPlaceholders) {
  const auto config = Config(R"pb(
    command: [
      "train",
      "-o={trial.dir}/{trial.id}-{trial.seed}",
      "{lr}",
      "{\"a\": {x}}"
    ]
    args: "last"
    fixed_params {
      key: "epochs"
      value { int_value: 10 }
    }
  )pb");
  EXPECT_THAT(
      BuildCommand(config, TrialWith({{"lr", 0.5}, {"n", int64_t{64}}})),
      ElementsAre("train", "-o=/runs/3/3-42", "0.5", "{\"a\": {x}}", "last",
                  "--epochs=10", "--n=64"));
}

TEST(CommandTest, AValueReachesItsProgramWholeUnderAnyQuoting) {
  const v1::Trial trial =
      TrialWith({{"v", std::string(kAwkward)}, {"n", true}});
  const std::string expected = "<" + std::string(kAwkward) + ">";
  for (const char* script :
       {"printf '<%s>' {v}", "printf '<%s>' \"{v}\"", "printf %s '<{v}>'",
        "printf %s \"$(printf '<%s>' {v})\"",
        "# it's a comment\nprintf '<%s>' {v}\n"}) {
    v1::StudyConfig config = Config("arg_style: NONE");
    config.mutable_job()->set_shell_command(script);
    EXPECT_EQ(OutputOf(BuildCommand(config, trial)), expected) << script;

    config =
        Config("arg_style: NONE command: ['bash', '-o', 'pipefail', '-ec']");
    config.mutable_job()->add_command(script);
    EXPECT_EQ(OutputOf(BuildCommand(config, trial)), expected) << script;
  }
}

TEST(CommandTest, AValueIsNotRunEvenInAHereDocument) {
  const auto config = Config(R"pb(arg_style: NONE
                                  shell_command: "cat <<E\n{v}\nE")pb");
  EXPECT_THAT(OutputOf(BuildCommand(config, TrialWith({{"v", "$(echo x)"}}))),
              ::testing::HasSubstr("$(echo x)"));
}

TEST(CommandTest, AStringCommandGetsQuotedArgumentsAndKeepsItsVariables) {
  const auto config =
      Config(R"pb(shell_command: "v=1; printf '<%s>' ${v}\n")pb");
  EXPECT_EQ(OutputOf(BuildCommand(config, TrialWith({{"v", "a b"}}))),
            "<1><--v=a b>");
}

TEST(CommandTest, NothingAtTheEndOfAScriptSwallowsTheParameters) {
  for (const char* job :
       {R"(shell_command: "printf '<%s>' # it's {done}")",
        R"(shell_command: "cd / && printf '<%s>' 2>&1;\n\n# the end")",
        R"(command: ["bash", "-c", "printf '<%s>' \"$@\""])"}) {
    const v1::Trial trial = TrialWith({{"v", "a b"}});
    EXPECT_EQ(OutputOf(BuildCommand(Config(job), trial)), "<--v=a b>") << job;
    EXPECT_EQ(CommandWarning(Config(job), trial), std::nullopt) << job;
  }
}

TEST(CommandTest, WarnsWhenTheParametersWouldMissTheScript) {
  const auto warning = [](const std::string& job) {
    return CommandWarning(Config(job), TrialWith({{"v", 1.0}})).value_or("");
  };
  EXPECT_THAT(warning("shell_command: './train | tee log'"),
              ::testing::HasSubstr("go to `tee`"));
  EXPECT_THAT(warning("command: ['sh', '-c', './train']"),
              ::testing::HasSubstr("never sees"));
  EXPECT_EQ(warning("shell_command: './train {v} | tee log'"), "");
  EXPECT_EQ(warning("shell_command: './train \"a; echo\"'"), "");
}

TEST(CommandTest, SetupRunsInTheSameShellAndItsFailureEndsTheTrial) {
  EXPECT_EQ(OutputOf(BuildCommand(
                Config("setup: 'export A=7' command: ['printenv', 'A']"),
                TrialWith({}))),
            "7\n");
  EXPECT_EQ(
      OutputOf(BuildCommand(Config("setup: 'false' command: ['echo', 'ran']"),
                            TrialWith({}))),
      "");
}

TEST(LaunchTest, ATrialInheritsNoCredential) {
  const os::Environment inherited =
      InheritedEnvironment({{"KRIGER_TOKEN", "secret"},
                            {"KRIGER_REPORT_TOKEN", "outer"},
                            {"A", "1"},
                            {"B", "1"}});
  const internal::Launch launch =
      *MakeLaunch(Config("command: 'x' env { key: 'B' value: '2' }"),
                  TrialWith({{"lr", 1.0}}),
                  {.environment = inherited, .report_token = "own"});
  const os::Environment environment =
      os::ParseEnvironment(launch.environment());
  EXPECT_FALSE(environment.contains("KRIGER_TOKEN"));
  EXPECT_EQ(environment.at("KRIGER_REPORT_TOKEN"), "own");
  EXPECT_EQ(environment.at("A") + environment.at("B"), "12");
  EXPECT_EQ(environment.at("KRIGER_PARAMS"), R"({"lr": 1.0})");
}

TEST(FingerprintTest, FollowsTheCodeAndNotTheOutput) {
  const test::TempDir folder;
  const auto write = [&](const std::string& name, const std::string& text) {
    ASSERT_OK(os::MakeDirectories(os::ParentPath(folder / name)));
    ASSERT_OK(
        os::ReplaceFile(folder / name, text, os::Durability::kSurvivesKill));
  };
  write("run.sh", "python -m trainer.task --log out.txt");
  write("trainer/task.py",
        "import os, util as u\nfrom . import (\n  model,\n)\n");
  write("trainer/model.py", "from .layers import Dense");
  v1::JobSpec job;
  job.set_working_dir(folder.path());
  job.set_shell_command("sh run.sh");

  for (const char* code : {"trainer/layers.py", "util.py", "trainer/model.py",
                           "trainer/task.py", "run.sh"}) {
    const std::string before = CodeFingerprint(job);
    write("out.txt", code);
    write("unrelated.py", code);
    EXPECT_EQ(CodeFingerprint(job), before);
    write(code, "# changed");
    EXPECT_NE(CodeFingerprint(job), before) << code;
  }
}

}  // namespace
}  // namespace kriger::job
