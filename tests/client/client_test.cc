#include "kriger/client.h"

#include <set>
#include <thread>
#include <vector>

#include "client/address.h"
#include "client/artifacts.h"
#include "client/server_fixture.h"

namespace kriger::test {
namespace {

using ClientTest = ServerTest;

double Loss(const Trial& trial) {
  const double x = std::get<double>(trial.params().at("x"));
  return (x - 0.3) * (x - 0.3);
}

bool Mentions(const absl::Status& status, const std::string& text) {
  return std::string(status.message()).find(text) != std::string::npos;
}

TEST_F(ClientTest, TunesUntilTheBudgetIsSpent) {
  const Study study = NewStudy();
  EXPECT_FALSE(Unwrap(study.Best()));
  std::set<double> losses;
  while (std::optional<Trial> trial = Unwrap(study.Ask())) {
    EXPECT_FALSE(Unwrap(trial->Report({{"loss", 9}}, 1)));
    EXPECT_FALSE(Unwrap(trial->Report({{"loss", Loss(*trial)}})));
    const TrialInfo ended = Unwrap(trial->Complete());
    EXPECT_EQ(ended.state, TrialState::kSucceeded);
    EXPECT_EQ(ended.step, 2);
    losses.insert(Loss(*trial));
  }
  EXPECT_EQ(Unwrap(study.Trials()).size(), 12);
  EXPECT_EQ(Unwrap(study.Best()).value().objective, *losses.begin());
}

TEST_F(ClientTest, TakesChosenPointsAndResultsFromElsewhere) {
  const Study study = NewStudy();
  EXPECT_EQ(Unwrap(study.AddTrial({{"x", 0.5}}, {{"loss", 0.04}})).objective,
            0.04);
  EXPECT_EQ(Unwrap(study.Enqueue({{"x", 0.125}})).state, TrialState::kQueued);
  EXPECT_EQ(Unwrap(study.Ask())->params(), (Params{{"x", 0.125}}));
  EXPECT_TRUE(absl::IsInvalidArgument(study.Enqueue({{"x", 2.0}}).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(study.Enqueue({{"x", "\xff"}}).status()));
}

TEST_F(ClientTest, FindsReusesAndDeletesStudies) {
  const Client client = Unwrap(Client::Connect());
  ASSERT_OK(os::ReplaceFile(home_ / "c.yaml", kConfig,
                            os::Durability::kSurvivesKill));
  EXPECT_EQ(Unwrap(client.CreateStudyFromFile(home_ / "c.yaml", {.name = "s"}))
                .name(),
            "s");
  EXPECT_TRUE(absl::IsAlreadyExists(
      client.CreateStudy(kConfig, {.name = "s"}).status()));
  EXPECT_OK(client.CreateStudy(kConfig, {.name = "s", .exist_ok = true}));
  EXPECT_OK(client.GetStudy("s"));
  EXPECT_OK(client.DeleteStudy("s"));
  EXPECT_TRUE(absl::IsNotFound(client.GetStudy("s").status()));
  EXPECT_TRUE(
      Mentions(client.CreateStudy("hyperparameters: {maxTrails: 1}").status(),
               "maxTrials"));
}

TEST_F(ClientTest, ADroppedTrialIsHandedOutAgain) {
  const Study study = NewStudy();
  const Params first = Unwrap(study.Ask())->params();
  Trial again = Unwrap(study.Ask()).value();
  EXPECT_EQ(again.params(), first);
  ASSERT_OK(again.Release());

  Trial heir = Unwrap(study.Ask()).value();
  EXPECT_TRUE(
      absl::IsFailedPrecondition(again.Complete({{"loss", 1}}).status()));
  const TrialInfo failed = Unwrap(heir.Fail("no \xff"));
  EXPECT_EQ(failed.id, 1);
  EXPECT_EQ(failed.state, TrialState::kFailed);
  EXPECT_EQ(failed.reason, "no \uFFFD");
}

TEST_F(ClientTest, ARefusedResultLeavesTheTrialHeld) {
  Trial trial = Unwrap(NewStudy().Ask()).value();
  EXPECT_TRUE(absl::IsInvalidArgument(trial.Complete({{"los", 1}}).status()));
  EXPECT_EQ(Unwrap(trial.Complete({{"loss", 1}})).objective, 1);
}

TEST_F(ClientTest, ASilentTrialKeepsItsLease) {
  const Study study = NewStudy({.lease = std::chrono::seconds(4)});
  const Trial held = Unwrap(study.Ask()).value();
  // A second trial, whose longer lease nobody renews, is the clock.
  ASSERT_OK(os::RunForOutput(
      {.arguments = {KRIGER_PROGRAM, "ask", "s", "--lease", "6s"},
       .environment = os::CurrentEnvironment()},
      absl::Minutes(2)));
  ASSERT_TRUE(Eventually(
      [&] { return Unwrap(study.Trials())[1].state == TrialState::kQueued; }));
  EXPECT_EQ(Unwrap(study.Trials())[0].state, TrialState::kRunning);
}

TEST_F(ClientTest, ThreadsLoseAndRepeatNothingWhileServersDie) {
  const Study study = Unwrap(Unwrap(Client::Connect())
                                 .CreateStudy(std::string(kConfig).replace(
                                     std::string(kConfig).find("12"), 2,
                                     "300\n  algorithm: RANDOM_SEARCH")));
  std::vector<std::jthread> workers;
  workers.reserve(4);
  for (int i = 0; i < 4; ++i) {
    workers.emplace_back([&study] {
      while (std::optional<Trial> trial = Unwrap(study.Ask())) {
        EXPECT_OK(trial->Report({{"loss", 2}}, 1));
        EXPECT_OK(trial->Report({{"loss", 1}}));
        EXPECT_OK(trial->Complete());
      }
    });
  }
  for (const size_t count : {20, 100, 200}) {
    ASSERT_TRUE(
        Eventually([&] { return Unwrap(study.Trials()).size() >= count; }));
    KillServer();
  }
  workers.clear();
  const std::vector<TrialInfo> trials = Unwrap(study.Trials());
  EXPECT_EQ(trials.size(), 300);
  for (const TrialInfo& trial : trials) {
    EXPECT_EQ(trial.state, TrialState::kSucceeded) << trial.id;
    EXPECT_EQ(trial.step, 2) << trial.id;
  }
}

TEST_F(ClientTest, WaitsForAJobAndDownloadsItsModel) {
  const Study study = Unwrap(Unwrap(Client::Connect()).CreateStudy(R"(
job:
  command: 'while [ ! -e $GO ]; do sleep 0.02; done; printf w > {trial.dir}/w'
  env: {GO: )" + home_ / "go" + "}"));
  EXPECT_TRUE(absl::IsDeadlineExceeded(study.Wait(std::chrono::seconds(0))));
  ASSERT_OK(os::MakeDirectories(home_ / "go"));
  ASSERT_OK(study.Wait());
  const TrialInfo run = Unwrap(study.Trials()).at(0);
  EXPECT_EQ(run.model_uri, run.directory);
  ASSERT_OK(study.DownloadModel(1, home_ / "copy"));
  EXPECT_EQ(Unwrap(os::ReadFile(home_ / "copy/w")), "w");
}

TEST_F(ClientTest, WaitingTellsOfAFailure) {
  const absl::Status status =
      Unwrap(Unwrap(Client::Connect()).CreateStudy("job: {command: 'exit 3'}"))
          .Wait();
  EXPECT_TRUE(absl::IsAborted(status));
  EXPECT_TRUE(Mentions(status, "FAILED"));
}

TEST_F(ClientTest, WaitingTellsOfARunThatWasCancelled) {
  const Study study =
      Unwrap(Unwrap(Client::Connect()).CreateStudy("job: {command: sleep 60}"));
  const auto connection = Unwrap(client::Connection::Create({}));
  v1::StopTrialRequest request;
  request.set_name("studies/" + study.name() + "/trials/1");
  while (Unwrap(study.Trials()).empty()) std::this_thread::yield();
  ASSERT_OK(connection->Call(client::kStopTrial, request).status());
  const absl::Status status = study.Wait();
  EXPECT_TRUE(absl::IsAborted(status)) << status;
  EXPECT_TRUE(Mentions(status, "1 trial cancelled"));
}

TEST_F(ClientTest, ADownloadRefusesPathsThatLeaveItsFolder) {
  const auto connection = Unwrap(client::Connection::Create({}));
  for (const char* path : {"../x", "/x", "a/../../x", "a//x", ""}) {
    client::ArtifactList list;
    list.artifacts.emplace_back().set_path(path);
    EXPECT_TRUE(
        absl::IsDataLoss(client::Download(*connection, list, home_ / "to")))
        << path;
  }
}

TEST_F(ClientTest, SaysWhatItCouldNotFind) {
  const absl::Status absent =
      Client::Connect({.address = "unix:" + home_ / "absent", .patience = {}})
          .status();
  EXPECT_TRUE(absl::IsUnavailable(absent));
  EXPECT_TRUE(Mentions(absent, home_ / "absent"));
  setenv("KRIGER_PROGRAM", (home_ / "nothing").c_str(), 1);
  EXPECT_TRUE(Mentions(Client::Connect().status(), "KRIGER_PROGRAM"));
}

TEST(Address, ReadsHostsAndPaths) {
  using client::Address;
  EXPECT_EQ(Unwrap(Address::Parse("unix:/a b")).socket, "/a b");
  EXPECT_EQ(Unwrap(Address::Parse("unix:///a")).socket, "/a");
  EXPECT_EQ(Unwrap(Address::Parse("unix:a")).socket,
            Unwrap(os::CurrentDirectory()) + "/a");
  EXPECT_TRUE(Unwrap(Address::Parse("[::1]:80")).IsLocal());
  EXPECT_TRUE(Unwrap(Address::Parse("LocalHost:80")).IsLocal());
  EXPECT_FALSE(Unwrap(Address::Parse("gpu-1.example:80")).IsLocal());
  for (const char* text :
       {"", "unix:", "host", ":80", "a:0", "a:65536", "::1", "a:+1"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(Address::Parse(text).status())) << text;
  }
}

}  // namespace
}  // namespace kriger::test
