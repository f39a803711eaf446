// Supervisors that share a folder or a control group with others.

#include <csignal>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "gtest/gtest.h"
#include "os/files.h"
#include "supervisor/oom_watch.h"
#include "supervisor/presence.h"
#include "supervisor/turns.h"
#include "support/status.h"
#include "support/temp_dir.h"

namespace kriger::supervisor {
namespace {

using test::Unwrap;
using State = PresenceWatch::State;

constexpr absl::Duration kSilence = absl::Milliseconds(20);

void Write(const std::string& path, const std::string& text) {
  ASSERT_OK(os::MakeDirectories(os::ParentPath(path)));
  ASSERT_OK(os::ReplaceFile(path, text, os::Durability::kSurvivesKill));
}

// As a holder on another host writes it, whose lock does not show here.
void BeatElsewhere(const std::string& path, int beat) {
  Write(path, absl::StrCat(beat, "\nanother boot\nanother host\nits label"));
}

TEST(Presence, OnThisHostItsLockTells) {
  const test::TempDir dir;
  PresenceWatch watch(dir / "p");
  EXPECT_EQ(watch.Look(), State::kAbsent);
  auto presence = Unwrap(Presence::Start(dir / "p"));
  EXPECT_TRUE(absl::IsAlreadyExists(Presence::Start(dir / "p").status()));
  EXPECT_EQ(watch.Look(), State::kBeating);
  const std::string as_if_killed = Unwrap(os::ReadFile(dir / "p"));
  presence.reset();
  EXPECT_EQ(watch.Look(), State::kEnded);
  Write(dir / "p", as_if_killed);
  EXPECT_EQ(watch.Look(), State::kDead);
}

TEST(Turns, AHolderElsewhereIsSucceededOnlyOnceItFallsSilent) {
  const test::TempDir dir;
  Turns next(dir.path(), kSilence);
  for (int beat = 0; beat < 3; ++beat) {
    BeatElsewhere(dir / "7", beat);
    EXPECT_FALSE(Unwrap(next.TryToTake("next")));
    absl::SleepFor(kSilence);
  }
  EXPECT_TRUE(Unwrap(next.TryToTake("next")));
  EXPECT_EQ(next.dead_holder(), "its label");
  EXPECT_FALSE(Unwrap(Turns(dir.path()).TryToTake("third")));

  EXPECT_TRUE(next.IsStillOurs());
  BeatElsewhere(dir / "9", 0);
  EXPECT_FALSE(next.IsStillOurs());
}

TEST(OomWatch, UnderSlurmTheJobsGroupOfVersion2Counts) {
  const test::TempDir dir;
  const auto set_kills = [&](const std::string& group, int kills) {
    Write(dir / (group + "/memory.events"),
          absl::StrCat("oom 9\noom_kill ", kills, "\noom_group_kill 0\n"));
  };
  for (const char* group : {"", "job", "job/batch"}) set_kills(group, 1);
  Write(dir / "job/memory.max", "1048576\n");
  Write(dir / "job/batch/memory.max", "max\n");
  const OomWatch watch(
      "0::/slurm/job/batch/task\n",
      "30 20 0:26 /slurm " + dir.path() + " rw shared:4 - cgroup2 none rw\n");
  internal::Exit killed;
  killed.set_signal(SIGKILL);
  internal::Exit failed;
  failed.set_exit_code(1);
  LastWords words;
  set_kills("", 2);
  EXPECT_FALSE(watch.Explains(killed, words));
  set_kills("job", 2);
  EXPECT_TRUE(watch.Explains(killed, words));
  EXPECT_FALSE(watch.Explains(failed, words));
  words.Feed(Stream::kErr, "worker (pid 7) is killed by signal: Killed.\n");
  EXPECT_TRUE(watch.Explains(failed, words));
}

}  // namespace
}  // namespace kriger::supervisor
