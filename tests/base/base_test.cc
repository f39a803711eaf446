#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>

#include "base/numbers.h"
#include "base/text.h"
#include "base/tokens.h"
#include "gtest/gtest.h"

namespace kriger {
namespace {

TEST(NumbersTest, WholeNumbersHaveNoPointOrExponent) {
  EXPECT_EQ(FormatNumber(64), "64");
  EXPECT_EQ(FormatNumber(1e6), "1000000");
  EXPECT_EQ(FormatNumber(-0.0), "0");
  EXPECT_EQ(FormatNumber(0.0001), "0.0001");
  EXPECT_EQ(FormatNumber(1e-5), "1e-05");
  EXPECT_EQ(FormatFixed(-1e-5), "-0.00001");
  EXPECT_EQ(FormatNumber(-std::numeric_limits<double>::infinity()), "-inf");
}

TEST(NumbersTest, EveryFiniteDoubleReadsBackExactly) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20000; ++i) {
    const auto value = std::bit_cast<double>(random());
    if (!std::isfinite(value)) continue;
    ASSERT_EQ(ParseNumber(FormatNumber(value)), value);
    ASSERT_EQ(ParseNumber(FormatFixed(value)), value);
  }
}

TEST(NumbersTest, ParsesOnlyWholeDecimalTexts) {
  EXPECT_EQ(ParseNumber(" +.5 "), 0.5);
  EXPECT_TRUE(std::isnan(ParseNumber("NaN").value_or(0)));
  for (const char* text : {"", "1,5", "0x10", "1e", "nan(1)", "1 2"}) {
    EXPECT_EQ(ParseNumber(text), std::nullopt) << text;
  }
}

TEST(TextTest, MendsEachKindOfInvalidUtf8) {
  EXPECT_TRUE(IsUtf8("aé€😀"));
  for (const char* text :
       {"\xff", "\xc3", "\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80"}) {
    EXPECT_FALSE(IsUtf8(text));
    EXPECT_TRUE(IsUtf8(ToUtf8(text)));
  }
  EXPECT_EQ(ToUtf8("a\xffz"), "a\uFFFDz");
}

TEST(TextTest, AbbreviatesBetweenCharacters) {
  EXPECT_EQ(Abbreviate("ééé", 3), "é...");
  EXPECT_EQ(Abbreviate("abc", 3), "abc");
}

TEST(TextTest, QuotesOnlyWhatAShellWouldChange) {
  EXPECT_EQ(ShellQuote("--lr=1e-05"), "--lr=1e-05");
  EXPECT_EQ(ShellQuote(""), "''");
  EXPECT_EQ(ShellQuote("it's $(x)"), "'it'\\''s $(x)'");
}

TEST(TextTest, SuggestsNearMissesOnly) {
  EXPECT_EQ(ClosestMatch("maxTrails", {"goal", "maxTrials"}), "maxTrials");
  EXPECT_EQ(ClosestMatch("epochs", {"goal", "maxTrials"}), std::nullopt);
}

TEST(TokensTest, AnEmptyTokenMatchesNothing) {
  EXPECT_TRUE(TokensMatch("abc", "abc"));
  EXPECT_FALSE(TokensMatch("abd", "abc"));
  EXPECT_FALSE(TokensMatch("ab", "abc"));
  EXPECT_FALSE(TokensMatch("", ""));
}

}  // namespace
}  // namespace kriger
