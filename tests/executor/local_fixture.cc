#include "executor/local_fixture.h"

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/proto_time.h"
#include "executor/local_executor.h"
#include "os/clock.h"
#include "os/entropy.h"
#include "os/event_line.h"
#include "os/spawn.h"

namespace kriger::executor {

using internal::Launch;
using test::Unwrap;
using Phase = Progress::Phase;

bool Eventually(const std::function<bool()>& condition) {
  const absl::Duration deadline = os::Uptime() + absl::Minutes(1);
  while (!condition()) {
    if (os::Uptime() > deadline) return false;
    absl::SleepFor(absl::Milliseconds(2));
  }
  return true;
}

void LocalFixture::TearDown() {
  for (const std::string& id : executor_->Attempts()) {
    EXPECT_OK(executor_->Stop(id, {}));
    EXPECT_TRUE(Eventually([&] { return executor_->Release(id).ok(); }));
  }
}

void LocalFixture::Restart() {
  executor_.reset();
  const auto notify = [this](const std::string& id) {
    const std::lock_guard lock(mutex_);
    notified_.insert(id);
    ++notifications_;
  };
  executor_ =
      Unwrap(MakeLocalExecutor({state_dir_, KRIGER_SUPERVISOR, notify}));
}

Launch LocalFixture::Script(const std::string& script) const {
  Launch launch;
  launch.set_attempt_id(os::RandomId());
  launch.add_command("sh");
  launch.add_command("-c");
  launch.add_command(script);
  launch.set_working_dir(dir_.path());
  launch.add_environment("PATH=" + dir_.path() + ":/usr/bin:/bin");
  launch.set_trial_dir(dir_ / "trials/1");
  launch.set_log_path(dir_ / ("logs/" + launch.attempt_id()));
  SetDuration(absl::Milliseconds(200), launch.mutable_grace_period());
  return launch;
}

Seen LocalFixture::Follow(const Launch& launch,
                          const std::function<bool(const Seen&)>& done) {
  const auto is_notified = [&] {
    const std::lock_guard lock(mutex_);
    return notified_.erase(launch.attempt_id()) > 0;
  };
  Seen seen;
  do {
    const Progress progress =
        Unwrap(executor_->Poll(launch.attempt_id(), seen.offset));
    seen.phase = progress.phase;
    seen.reason = progress.reason;
    seen.offset = progress.next_offset;
    for (const internal::JournalEntry& entry : progress.entries) {
      EXPECT_EQ(entry.sequence(), ++seen.entries);
      if (entry.has_started_pid()) seen.pid = entry.started_pid();
      if (entry.has_report()) seen.reports.push_back(entry.report());
      if (entry.has_activity()) seen.activities.push_back(entry.activity());
      if (entry.has_exit()) seen.exit = entry.exit();
    }
    if (done(seen)) return seen;
  } while (Eventually(is_notified));
  ADD_FAILURE() << "no notification came; the log is:\n" << Log(launch);
  return seen;
}

Seen LocalFixture::Finish(const Launch& launch) {
  return Follow(launch,
                [](const Seen& seen) { return seen.phase != Phase::kRunning; });
}

Seen LocalFixture::RunToEnd(const Launch& launch) {
  EXPECT_OK(executor_->Start(launch));
  return Finish(launch);
}

void LocalFixture::StartReady(const Launch& launch) {
  ASSERT_OK(executor_->Start(launch));
  ASSERT_TRUE(
      Eventually([&] { return absl::StrContains(Log(launch), "ready"); }));
}

void LocalFixture::Stop(const Launch& launch, double delay_seconds) {
  internal::StopOrder order;
  SetDuration(absl::Seconds(delay_seconds), order.mutable_delay());
  EXPECT_OK(executor_->Stop(launch.attempt_id(), order));
}

std::string LocalFixture::Log(const Launch& launch) {
  return os::WithoutEventLines(os::ReadFile(launch.log_path()).value_or(""));
}

std::string LocalFixture::Events(const Launch& launch) {
  const std::string log = os::ReadFile(launch.log_path()).value_or("");
  std::string events;
  for (const absl::string_view line : absl::StrSplit(log, '\n')) {
    if (!os::IsEventLine(line)) continue;
    absl::StrAppend(&events, line.substr(line.find("] ") + 2), "\n");
  }
  return events;
}

std::string LocalFixture::Shell(const std::string& script) const {
  return Unwrap(
      os::RunForOutput({{"sh", "-ec", script}, {{"LC_ALL", "C"}}, dir_.path()},
                       absl::Minutes(1)));
}

internal::Step LocalFixture::StepOf(const std::string& script) const {
  internal::Step step;
  *step.mutable_command() = Script(script).command();
  step.set_working_dir(dir_.path());
  return step;
}

}  // namespace kriger::executor
