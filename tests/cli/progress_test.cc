#include "cli/progress.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "cli/summary.h"
#include "cli/text.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "support/proto.h"

namespace kriger::cli {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

absl::Time At(int seconds) { return absl::FromUnixSeconds(seconds); }

// A trial that ends after 100 seconds, unless it is RUNNING.
std::string TrialText(int id, const std::string& state, int start,
                      const std::string& more = "") {
  return absl::StrCat(
      "id: ", id, " state: ", state,
      " attempts {} start_time { seconds: ", start, " } ",
      state == "RUNNING"
          ? ""
          : absl::StrCat("end_time { seconds: ", start + 100, " }"),
      " params { key: 'x' value { double_value: 0.123456789 } } ", more);
}

v1::WatchStudyResponse Change(const std::string& study,
                              const std::vector<std::string>& trials) {
  auto change = test::ParseProto<v1::WatchStudyResponse>(absl::StrCat(
      R"(study {
        config { name: "s" hyperparameters {
          goal: MINIMIZE hyperparameter_metric_tag: "loss" max_trials: 8
          params { parameter_name: "x" type: DOUBLE min_value: 0 max_value: 1 } } } )",
      study, "}"));
  for (const std::string& trial : trials)
    *change.add_trials() = test::ParseProto<v1::Trial>(trial);
  return change;
}

std::string WaitingText(int id, const std::string& reason) {
  return absl::StrCat("id: ", id, " state: QUEUED attempts {} reason: '",
                      reason, "'");
}

TEST(Progress, TellsEachKindOfWaitOnceHoweverManyTrialsShareIt) {
  Progress progress(At(0));
  std::vector<std::string> trials = {WaitingText(1, "Resources"),
                                     WaitingText(2, "")};
  for (int id = 3; id <= 1000; ++id) {
    trials.push_back(WaitingText(id, absl::StrCat("pod a", id, " is pending")));
  }
  EXPECT_THAT(progress.Apply(Change("state: ACTIVE", trials)),
              ElementsAre("[0/8] trial 3 and 997 more wait: pod a3 is pending",
                          "[0/8] trial 1 waits: Resources"));
  EXPECT_THAT(
      progress.Apply(Change("state: ACTIVE", {WaitingText(2, "Resources")})),
      IsEmpty());
  const Screen screen = {.columns = 80, .rows = 12};
  EXPECT_THAT(RenderAll(progress.Frame(screen, At(1), ""), screen),
              HasSubstr("trial 3 and 997 more wait: pod a3 is pending\n"
                        "trial 1 and 1 more wait: Resources\n"));
}

TEST(Progress, AWaitingTrialStartsWhenItLeavesTheQueueToRun) {
  Progress progress(At(0));
  progress.Apply(
      Change("state: ACTIVE", {WaitingText(1, ""), WaitingText(2, "")}));
  EXPECT_THAT(
      progress.Apply(Change(
          "state: ACTIVE",
          {"id: 1 state: RUNNING attempts { location: 'job 8 on gpu-4' }",
           "id: 2 state: FAILED attempts {} reason: 'no such image'"})),
      ElementsAre("[0/8] trial 1 started (job 8 on gpu-4)",
                  "[0/8] trial 2 FAILED: no such image"));
}

TEST(Summary, SaysWhereTheCommandRan) {
  v1::Study study = Change(
                        "best_trial { id: 1 command: 'train' "
                        "working_dir: '/kriger.site/work/1' "
                        "attempts { location: 'pod a on b' } }",
                        {})
                        .study();
  study.mutable_config()->mutable_job()->set_image("tf:2");
  study.mutable_config()->mutable_job()->mutable_executor()->set_type(
      "kubernetes");
  EXPECT_THAT(BestTrialText(study, study.best_trial()),
              HasSubstr("  Command:    train\n"
                        "  Ran:        in a pod, in the image tf:2\n"
                        "              pod a on b\n"));
}

TEST(Progress, AnnouncesEachEventOnce) {
  Progress progress(At(0));
  const auto running = Change("state: ACTIVE", {TrialText(1, "RUNNING", 0)});
  EXPECT_THAT(progress.Apply(running),
              ElementsAre("[0/8] trial 1 started: x=0.12346"));
  EXPECT_THAT(progress.Apply(running), IsEmpty());

  const auto ended = Change(
      "state: ACTIVE counts { succeeded: 1 failed: 1 } best_trial { id: 1 }",
      {TrialText(1, "SUCCEEDED", 0, "objective: 2"),
       TrialText(2, "FAILED", 50, "reason: 'exit code 3'")});
  EXPECT_THAT(progress.Apply(ended),
              ElementsAre("[2/8] trial 2 started: x=0.12346",
                          "[2/8] trial 1 SUCCEEDED: loss=2 (best so far)",
                          "[2/8] trial 2 FAILED: exit code 3"));
  EXPECT_THAT(progress.Apply(ended), IsEmpty());
}

TEST(Progress, DoesNotReplayThePastButSaysWhatTheStudyWaitsFor) {
  Progress progress(At(1000));
  const auto change = Change(
      "state: ACTIVE reason: 'waiting for a GPU' counts { succeeded: 1 }",
      {TrialText(1, "SUCCEEDED", 0), TrialText(2, "RUNNING", 900)});
  EXPECT_THAT(progress.Apply(change),
              ElementsAre("[1/8] trial 2 is running: x=0.12346",
                          "[1/8] waiting for a GPU"));
  EXPECT_THAT(progress.Apply(change), IsEmpty());
  EXPECT_THAT(RenderAll(progress.Frame({}, At(1000), ""), {}),
              HasSubstr("waiting for a GPU"));
}

TEST(Progress, SaysWhatATrialDoesBeforeItsCommand) {
  Progress progress(At(0));
  const auto installing = Change(
      "state: ACTIVE",
      {TrialText(1, "RUNNING", 0, "display_name: 'a' reason: 'installing x'")});
  EXPECT_THAT(progress.Apply(installing),
              ElementsAre("[0/8] trial 1 (a) started: x=0.12346",
                          "[0/8] trial 1 (a): installing x"));
  EXPECT_THAT(progress.Apply(installing), IsEmpty());
  const Screen narrow = {.columns = 30};
  EXPECT_THAT(RenderAll(progress.Frame(narrow, At(1), ""), narrow),
              HasSubstr("installing x"));
  EXPECT_THAT(
      progress.Apply(Change("state: ACTIVE", {TrialText(1, "RUNNING", 0)})),
      IsEmpty());
}

TEST(Progress, EstimatesTheTimeLeftSlotBySlot) {
  Progress progress(At(0));
  progress.Apply(Change("state: ACTIVE counts { running: 1 }",
                        {TrialText(1, "RUNNING", 0)}));
  EXPECT_EQ(progress.TimeLeft(At(50)), std::nullopt);
  progress.Apply(
      Change("state: ACTIVE counts { succeeded: 1 running: 2 }",
             {TrialText(1, "SUCCEEDED", 0), TrialText(2, "RUNNING", 100),
              TrialText(3, "RUNNING", 160)}));
  // The slots fall free in 20 and 80 seconds; the first runs three of five
  // more.
  EXPECT_EQ(progress.TimeLeft(At(180)), absl::Seconds(320));
}

Progress BusyStudy() {
  std::vector<std::string> trials = {TrialText(1, "RUNNING", 0)};
  for (int id = 2; id <= 50; ++id) {
    trials.push_back(TrialText(
        id, "STOPPED", id,
        "objective: 1 reason: '学习\\033[2J and so on and so forth'"));
  }
  Progress progress(At(0));
  progress.Apply(Change(
      "state: ACTIVE counts { stopped: 49 running: 1 } best_trial { id: 5 }",
      trials));
  return progress;
}

TEST(Progress, FitsEveryWindow) {
  const Progress progress = BusyStudy();
  for (const int columns : {0, 1, 7, 30, 61, 200}) {
    for (const int rows : {0, 1, 4, 6, 12, 60}) {
      const Screen screen = {.columns = columns, .rows = rows, .unicode = true};
      const std::vector<Line> frame = progress.Frame(screen, At(60), "hint");
      EXPECT_LE(std::ssize(frame), rows);
      for (const Line& line : frame) {
        EXPECT_LE(DisplayWidth(Render(line, screen)), columns);
        EXPECT_THAT(Render(line, screen), Not(HasSubstr("\x1b")));
      }
    }
  }
}

TEST(Progress, KeepsTheRunningTheBestAndTheLatestInAShortWindow) {
  const Screen screen = {.columns = 80, .rows = 8};
  const std::string frame =
      RenderAll(BusyStudy().Frame(screen, At(60), ""), screen);
  for (const char* text : {" 1  RUNNING", "* 5  STOPPED", "50  STOPPED",
                           "47 more trials", "49/50"}) {
    EXPECT_THAT(frame, HasSubstr(text));
  }
}

TEST(Summary, IsExactAndAdmitsToAStoppedBest) {
  const v1::Study study =
      Change(
          absl::StrCat(
              "state: COMPLETED reason: 'used up' counts { stopped: 2 } "
              "best_trial {",
              TrialText(
                  2, "STOPPED", 0,
                  "objective: 0.30000000000000004 reason: 'below the median' "
                  "command: ['py', 'a b'] working_dir: '/w d' directory: "
                  "'/t/2'"),
              "}"),
          {})
          .study();
  EXPECT_EQ(SummaryText(study), R"(Study s COMPLETED: used up
  Trials:     2 stopped
Best trial: 2
  Value:      loss=0.30000000000000004
  Parameters: x=0.123456789
  Command:    cd '/w d' && py 'a b'
  Folder:     /t/2
  Note:       this trial was STOPPED early, so it did not train to its end
              below the median
)");
}

TEST(Summary, NamesTheSnapshotInsteadOfAFolderThatIsGone) {
  const auto study = test::ParseProto<v1::Study>(R"pb(
    config { job { source { git: "/repo" } } }
    source_directory: "/snapshot"
    best_trial {
      id: 2
      state: SUCCEEDED
      command: "py"
      working_dir: "/gone"
      source_commit: "abc"
      directory: "/t/2"
      output_uri: "s3://b/2"
      model_uri: "s3://b/2/model"
    }
  )pb");
  EXPECT_EQ(BestTrialText(study, study.best_trial()), R"(Best trial: 2
  Command:    py
  Code:       /snapshot
  Commit:     abc
  Folder:     /t/2
  Uploaded:   s3://b/2
  Model:      s3://b/2/model
)");
}

TEST(Summary, QuotesAnInstallersOutputLineByLine) {
  const auto study = test::ParseProto<v1::Study>(R"pb(
    config { name: "s" }
    state: FAILED
    reason: "installing failed:\n\033[31mERROR: no such package\033[0m\n  more\n"
  )pb");
  EXPECT_EQ(SummaryText(study), R"(Study s FAILED: installing failed:
  | ERROR: no such package
  |   more
  Trials:     none
)");
}

}  // namespace
}  // namespace kriger::cli
