// The journal, the log, the claim, and the account of a failure.

#include <fcntl.h>

#include <filesystem>

#include "gtest/gtest.h"
#include "os/event_line.h"
#include "os/spawn.h"
#include "supervisor/attempt_folder.h"
#include "supervisor/journal.h"
#include "supervisor/last_words.h"
#include "supervisor/log_writer.h"
#include "support/status.h"
#include "support/temp_dir.h"

namespace kriger::supervisor {
namespace {

using test::Unwrap;

internal::JournalEntry Entry(size_t size) {
  internal::JournalEntry entry;
  entry.mutable_report()->set_request_id(std::string(size, '$'));
  return entry;
}

TEST(Journal, ATornTailIsReadOnceItIsWhole) {
  const test::TempDir dir;
  JournalWriter writer(dir / "whole");
  writer.Add(Entry(5));
  internal::JournalEntry last;
  last.mutable_exit()->set_exit_code(3);
  writer.Add(last);
  ASSERT_OK(writer.Flush());
  const std::string bytes = Unwrap(os::ReadFile(dir / "whole"));
  for (size_t size = 0; size < bytes.size(); ++size) {
    ASSERT_OK(os::ReplaceFile(dir / "torn", bytes.substr(0, size),
                              os::Durability::kSurvivesKill));
    const JournalPart start = Unwrap(ReadJournal(dir / "torn", 0));
    EXPECT_FALSE(start.complete);
    const JournalPart rest =
        Unwrap(ReadJournal(dir / "whole", start.next_offset));
    ASSERT_EQ(start.entries.size() + rest.entries.size(), 2);
    EXPECT_EQ(rest.entries.back().sequence(), 2);
    EXPECT_TRUE(Unwrap(ReadJournal(dir / "whole", rest.next_offset)).complete);
  }
}

TEST(Journal, LongEntriesAreReadAndTheZerosOfAPowerCutAreNot) {
  const test::TempDir dir;
  JournalWriter writer(dir / "journal");
  writer.Add(Entry(1000000));
  ASSERT_OK(writer.Flush());
  std::filesystem::resize_file(dir / "journal", 2000000);
  const JournalPart part = Unwrap(ReadJournal(dir / "journal", 0));
  EXPECT_EQ(part.entries.size(), 1);
  const JournalPart rest =
      Unwrap(ReadJournal(dir / "journal", part.next_offset));
  EXPECT_TRUE(rest.entries.empty());
  EXPECT_FALSE(rest.more || rest.complete);
}

TEST(LogWriter, KeepsTheHeadSomeExcerptsAndTheTail) {
  const test::TempDir dir;
  LogWriter log(Unwrap(os::Open(dir / "log", O_WRONLY | O_CREAT)),
                {.head_bytes = 4,
                 .excerpt_bytes = 2,
                 .all_excerpts_bytes = 10,
                 .tail_bytes = 3});
  log.Append("head");
  for (int minute = 1; minute <= 100; ++minute) {
    log.Append("0123456789");
    log.Tick(absl::Minutes(minute));
  }
  log.Append("end");
  log.Finish();
  EXPECT_EQ(Unwrap(os::ReadFile(dir / "log")),
            "head\n[kriger: 8 bytes of output left out]\n89"
            "\n[kriger: 990 bytes of output left out]\nend");
}

std::string Telling(const std::string& out, const std::string& err) {
  LastWords words;
  words.Feed(Stream::kOut, out);
  words.Feed(Stream::kErr, err);
  return words.MostTellingLine();
}

TEST(LastWords, PicksTheLineThatSaysWhy) {
  const std::string traceback =
      "Traceback (most recent call last):\n  File \"t.py\", line 1\n    f()\n";
  EXPECT_EQ(Telling("bye\n", traceback + "\x1b[35mValueError\x1b[0m: bad\n"
                                         "more on the error\n"),
            "ValueError: bad");
  EXPECT_EQ(Telling("", traceback + "my.Diverged: at 3\nwandb: synced\n"),
            "my.Diverged: at 3");
  EXPECT_EQ(Telling("", "[rank0]: KeyError: 'a'\n" + traceback +
                            "errors.ChildFailedError:\n====\n"),
            "[rank0]: KeyError: 'a'");
  EXPECT_EQ(Telling("", "usage: t\nt: error: unknown --lr\nbye\n"),
            "t: error: unknown --lr");
  EXPECT_EQ(Telling("no data\n", "UserWarning: old\n"), "no data");
  EXPECT_EQ(Telling("error: 0.3\n", "bad \xff\n\n"), "bad \uFFFD");
  EXPECT_EQ(Telling("", ""), "");
}

// The program, driven through its folder alone, as on a cluster's node.
class ProgramTest : public ::testing::Test {
 protected:
  void SetUp() override {
    internal::Launch launch;
    launch.set_attempt_id("a");
    for (const char* word : {"sh", "-c", "echo ran"}) launch.add_command(word);
    launch.set_log_path(dir_ / "log");
    ASSERT_OK(folder_.WriteLaunch(launch));
  }

  internal::Exit RunToEnd(const std::string& script) {
    EXPECT_OK(os::RunForOutput(
        {{"sh", "-c", script, KRIGER_SUPERVISOR, folder_.path()}},
        absl::Minutes(1)));
    const JournalPart part = Unwrap(ReadJournal(folder_.journal(), 0));
    EXPECT_TRUE(part.complete);
    return part.complete ? part.entries.back().exit() : internal::Exit();
  }

  test::TempDir dir_;
  AttemptFolder folder_{dir_ / "attempt"};
};

TEST_F(ProgramTest, OfManySupervisorsOneRunsTheCommand) {
  RunToEnd(R"(for i in 1 2 3 4 5 6 7 8; do "$0" "$1" & done; wait; "$0" "$1")");
  EXPECT_EQ(os::WithoutEventLines(Unwrap(os::ReadFile(dir_ / "log"))), "ran\n");
}

TEST_F(ProgramTest, AnOrderThatCameFirstPreventsTheStart) {
  ASSERT_OK(folder_.OrderStop(absl::ZeroDuration()));
  const internal::Exit exit = RunToEnd(R"("$0" "$1")");
  EXPECT_EQ(exit.cause(), internal::Exit::STOPPED);
  EXPECT_FALSE(exit.has_exit_code());
  EXPECT_EQ(os::WithoutEventLines(Unwrap(os::ReadFile(dir_ / "log"))), "");
}

}  // namespace
}  // namespace kriger::supervisor
