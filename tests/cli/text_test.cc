#include "cli/text.h"

#include <string>
#include <vector>

#include "cli/layout.h"
#include "cli/study_name.h"
#include "gtest/gtest.h"

namespace kriger::cli {
namespace {

using Lines = std::vector<std::string>;

TEST(Printable, DisarmsWhatCouldSteerATerminal) {
  EXPECT_EQ(Printable("a\x1b[2Jb\a"), "a\\x1b[2Jb\\x07");
  EXPECT_EQ(Printable("a\tb\r\nc"), "a b  c");
  EXPECT_EQ(Printable(std::string("\0\x7f", 2)), "\\x00\\x7f");
  EXPECT_EQ(Printable("\xc2\x9b"), "\\u009b");
  EXPECT_EQ(Printable("\x9b"), "\uFFFD");
  EXPECT_EQ(Printable("größe 学习"), "größe 学习");
  EXPECT_EQ(PrintableLines("a\n\x1b"), "a\n\\x1b");
}

TEST(Fit, CountsColumnsRatherThanBytes) {
  EXPECT_EQ(DisplayWidth("学习e\u0301"), 5);
  EXPECT_EQ(Fit("abcdef", 6), "abcdef");
  EXPECT_EQ(Fit("abcdefg", 6), "abc...");
  EXPECT_EQ(Fit("学习学习", 6), "学...");
  EXPECT_EQ(Fit("abcdefg", 2), "..");
  EXPECT_EQ(Fit("abc", 0), "");
}

TEST(PrintableWord, UsesEscapesOnlyWhereQuotesWouldNotDo) {
  EXPECT_EQ(PrintableWord("--lr=0.1"), "--lr=0.1");
  EXPECT_EQ(PrintableWord("a b"), "'a b'");
  EXPECT_EQ(PrintableWord("it's\n\x1b"
                          "1\xff"),
            R"($'it\'s\n\0331\377')");
}

TEST(LastLines, ShowsWhatATerminalWouldHaveLeft) {
  EXPECT_EQ(LastLines("one\n 10%\r 99%\r\n\n\x1b[31mError\x1b[0m: x\a\n", 2),
            (Lines{" 99%", "Error: x\\x07"}));
  EXPECT_EQ(LastLines("", 5), Lines{});
}

TEST(Numbers, AreShortEnoughToScan) {
  EXPECT_EQ(RoundedNumber(0.123456789), "0.12346");
  EXPECT_EQ(RoundedNumber(1000000), "1000000");
  EXPECT_EQ(RoundedNumber(-7.5e-05), "-7.5e-05");
  EXPECT_EQ(ShortDuration(absl::Milliseconds(450)), "0.4s");
  EXPECT_EQ(ShortDuration(absl::Seconds(-3)), "0.0s");
  EXPECT_EQ(ShortDuration(absl::Seconds(185)), "3m05s");
  EXPECT_EQ(ShortDuration(absl::Minutes(130)), "2h10m");
  EXPECT_EQ(ShortDuration(absl::Hours(76)), "3d04h");
}

TEST(Render, ColoursOnlyWhereAllowedAndNeverCountsTheCodes) {
  const Line line = {{"ok ", Style::kGreen}, {"abcdefgh"}, {"more"}};
  EXPECT_EQ(Render(line, {.columns = 8}), "ok ab...");
  EXPECT_EQ(Render(line, {.columns = 8, .color = true}),
            "\x1b[32mok \x1b[0mab...");
}

std::string Table(int width) {
  return RenderAll(LayOutTable({{.title = "N", .align_right = true},
                                {.title = "A", .optional = true},
                                {.title = "WHY", .optional = true}},
                               {{{"7"}, {"学"}, {"a rather long explanation"}},
                                {{"10"}, {"abc"}, {""}}},
                               width),
                   {});
}

TEST(LayOutTable, CutsLongCellsBeforeItLeavesColumnsOut) {
  EXPECT_EQ(Table(80),
            " N  A    WHY\n 7  学   a rather long explanation\n10  abc\n");
  EXPECT_EQ(Table(26), " N  A    WHY\n 7  学   a rather long ...\n10  abc\n");
  EXPECT_EQ(Table(20), " N  A\n 7  学\n10  abc\n");
  EXPECT_EQ(Table(1), " N\n 7\n10\n");
}

TEST(StudyNameFor, IsTheStemOrElseTheFolder) {
  EXPECT_EQ(StudyNameFor("/a/lr-sweep.v2.yaml"), "lr-sweep.v2");
  EXPECT_EQ(StudyNameFor("/a/digits/config.yaml"), "digits");
  EXPECT_EQ(StudyNameFor("/a/digits/Config.JSON"), "digits");
  EXPECT_EQ(StudyNameFor("/a/x.yaml"), "x");
  EXPECT_EQ(StudyNameFor("/a/学习.yaml"), "学习");
}

TEST(StudyNameFor, MakesAnyFileNameValid) {
  EXPECT_EQ(StudyNameFor("/a/ my sweep (1).yaml"), "my-sweep-1");
  EXPECT_EQ(StudyNameFor("/a/.-hid\nden\xff.yaml"), "hid-den");
  EXPECT_EQ(StudyNameFor("/" + std::string(250, 'x') + ".yml"),
            std::string(48, 'x'));
  for (const char* path :
       {"/config.yaml", "/a/$.yaml", "/dev/stdin", "/dev/fd/63"}) {
    EXPECT_EQ(StudyNameFor(path), "study") << path;
  }
}

}  // namespace
}  // namespace kriger::cli
