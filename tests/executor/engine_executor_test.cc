// What EngineExecutor makes of an engine's answers, also of those that a real
// one gives too rarely to test. The supervisors are real.

#include "executor/engine_executor.h"

#include <deque>
#include <mutex>
#include <optional>

#include "absl/time/clock.h"
#include "executor/endings.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "os/clock.h"
#include "os/entropy.h"
#include "os/folder.h"
#include "os/spawn.h"
#include "support/proto.h"
#include "support/status.h"
#include "support/temp_dir.h"

namespace kriger::executor {
namespace {

using internal::Exit;
using test::Unwrap;

class ScriptedEngine final : public Engine {
 public:
  // What one call of Submit does.
  struct Submission {
    bool starts = true;
    absl::Status answer;
  };

  Traits traits() const override { return {.name = "the engine"}; }
  std::string ClusterOf(const Job& /*job*/) const override { return ""; }
  absl::Duration SurveyInterval(const Job& /*job*/,
                                bool /*is_urgent*/) const override {
    return absl::Milliseconds(5);
  }
  absl::StatusOr<std::vector<std::string>> Check(
      const internal::Launch& /*launch*/) override {
    return std::vector<std::string>();
  }

  absl::Status Submit(const JobPtr& job) override {
    const std::lock_guard lock(mutex);
    ++submissions;
    Submission next;
    if (!script.empty()) {
      next = script.front();
      script.pop_front();
    }
    if (!next.starts) return next.answer;
    state = JobState();
    os::RunForOutput({{KRIGER_SUPERVISOR, "--detach", job->folder.path()}},
                     absl::Minutes(1))
        .IgnoreError();
    return next.answer;
  }

  absl::StatusOr<JobStates> Survey(const std::vector<JobPtr>& jobs) override {
    const std::lock_guard lock(mutex);
    JobStates states;
    if (!state) return states;
    for (const JobPtr& job : jobs) {
      if (!job->has_exited) {
        states[job->id()] = *state;
      } else if (account) {
        states[job->id()] = {.phase = JobState::Phase::kEnded,
                             .ending = *account};
      }
    }
    return states;
  }

  absl::Status Remove(const JobPtr& /*job*/) override {
    const std::lock_guard lock(mutex);
    if (failing_removals-- > 0) return absl::UnavailableError("busy");
    state.reset();
    return absl::OkStatus();
  }

  std::mutex mutex;
  std::deque<Submission> script;
  // Of the one job, while the engine has it.
  std::optional<JobState> state;
  // Given once the journal has an Exit.
  std::optional<Exit> account;
  int submissions = 0;
  int failing_removals = 0;
};

class EngineExecutorTest : public ::testing::Test {
 protected:
  void Restart() {
    executor_.reset();
    executor_ = MakeEngineExecutor(engine_, dir_ / "jobs", [](const auto&) {});
  }

  void Start(const std::string& script) {
    launch_.set_attempt_id(os::RandomId());
    for (const char* word : {"/bin/sh", "-c"}) launch_.add_command(word);
    launch_.add_command(script);
    launch_.set_log_path(dir_ / "log");
    launch_.mutable_placement()->add_environment("SECRET=for the engine");
    Restart();
    ASSERT_OK(executor_->Start(launch_));
  }

  std::string Finish() {
    const absl::Duration deadline = os::Uptime() + absl::Minutes(1);
    while (os::Uptime() < deadline) {
      const Progress progress =
          Unwrap(executor_->Poll(launch_.attempt_id(), 0));
      if (progress.phase == Progress::Phase::kExited) {
        return progress.entries.back().exit().ShortDebugString();
      }
      absl::SleepFor(absl::Milliseconds(2));
    }
    return "it has not ended";
  }

  test::TempDir dir_;
  std::shared_ptr<ScriptedEngine> engine_ = std::make_shared<ScriptedEngine>();
  std::unique_ptr<Executor> executor_;
  internal::Launch launch_;
};

TEST_F(EngineExecutorTest, ASubmissionWhoseAnswerIsLostIsNotRepeated) {
  engine_->script = {{.answer = absl::UnavailableError("timed out")}};
  Start("sleep 1");
  EXPECT_EQ(Finish(), "exit_code: 0");
  EXPECT_EQ(engine_->submissions, 1);
}

TEST_F(EngineExecutorTest, ASubmissionThatNeverArrivedIsRepeated) {
  engine_->script = {{false, absl::UnavailableError("timed out")}};
  Start("exit 3");
  EXPECT_EQ(Finish(), "exit_code: 3");
  EXPECT_EQ(engine_->submissions, 2);
}

TEST_F(EngineExecutorTest, ARefusalIsFinal) {
  engine_->script = {{false, absl::InvalidArgumentError("no such queue")}};
  Start("true");
  EXPECT_EQ(Finish(), R"(cause: NOT_PREPARED detail: "no such queue")");
}

TEST_F(EngineExecutorTest, AJobThatVanishesIsLost) {
  engine_->script = {{.starts = false}};
  Start("true");
  EXPECT_EQ(Finish(),
            R"(cause: LOST detail: "its job has vanished from the engine")");
}

TEST_F(EngineExecutorTest, TheEnginesAccountOutlastsTheJobAndTheServer) {
  engine_->account = MakeExit(Exit::PREEMPTED, "by job 7");
  engine_->failing_removals = 1;
  Start("kill -KILL $$");
  const std::string ending = R"(cause: PREEMPTED signal: 9 detail: "by job 7")";
  EXPECT_EQ(Finish(), ending);
  EXPECT_FALSE(engine_->state);
  Restart();
  ASSERT_OK(executor_->Start(launch_));
  EXPECT_EQ(Finish(), ending);
  EXPECT_EQ(engine_->submissions, 1);

  const supervisor::AttemptFolder folder(dir_ /
                                         ("jobs/" + launch_.attempt_id()));
  EXPECT_FALSE(Unwrap(folder.ReadLaunch()).has_placement());
  EXPECT_OK(executor_->Release(launch_.attempt_id()));
  EXPECT_THAT(executor_->Attempts(), ::testing::IsEmpty());
  EXPECT_THAT(os::ListFolder(dir_ / "jobs"), ::testing::IsEmpty());
}

TEST(EndingsTest, TheEngineExplainsOnlyWhatASignalMayHaveCaused) {
  const auto ending = [](const char* recorded, const char* account) {
    return Reconcile(test::ParseProto<Exit>(recorded),
                     test::ParseProto<Exit>(account))
        .ShortDebugString();
  };
  EXPECT_EQ(ending("exit_code: 0", "cause: PREEMPTED"), "exit_code: 0");
  EXPECT_EQ(ending("exit_code: 1", "cause: LOST"), "exit_code: 1");
  EXPECT_EQ(ending("cause: STOPPED", "cause: LOST"), "cause: STOPPED");
  EXPECT_EQ(ending("signal: 9", ""), "signal: 9");
  EXPECT_EQ(ending("exit_code: 137", "cause: OUT_OF_MEMORY"),
            "cause: OUT_OF_MEMORY exit_code: 137");
  EXPECT_EQ(ending("cause: LOST has_model: true", "cause: TIMED_OUT"),
            "cause: TIMED_OUT has_model: true");
}

}  // namespace
}  // namespace kriger::executor
