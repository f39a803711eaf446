// Damages each reader's samples at random, from a fixed seed.

#include "fuzz/readers/readers.h"

#include <random>
#include <string>

#include "absl/strings/escaping.h"
#include "gtest/gtest.h"

namespace kriger::test {

std::ostream& operator<<(std::ostream& out, const FuzzedReader& reader) {
  return out << reader.name;
}

namespace {

constexpr int kDamagedInputs = 1500;

// What parsers trip over.
constexpr const char* kSplinters[] = {"\n",
                                      "\r",
                                      "\t",
                                      " ",
                                      "\"",
                                      "'",
                                      "\\",
                                      ",",
                                      ":",
                                      "=",
                                      "-",
                                      "#",
                                      "%",
                                      "{",
                                      "}",
                                      "[",
                                      "]",
                                      "(",
                                      "*a",
                                      "&a ",
                                      "<<: ",
                                      "!!",
                                      "null",
                                      "nan",
                                      "-inf",
                                      "1e999",
                                      "0",
                                      "-1",
                                      "9223372036854775808",
                                      "\xFF",
                                      "\xC3",
                                      "\xED\xA0\x80",
                                      "é",
                                      "\u2028",
                                      "\x1b[",
                                      "\\u0000",
                                      "${",
                                      "../"};

std::string Damage(std::string text, std::mt19937& random) {
  for (size_t edits = 1 + random() % 3; edits > 0; --edits) {
    const size_t at = random() % (text.size() + 1);
    const size_t length = random() % 12;
    const char* splinter = kSplinters[random() % std::size(kSplinters)];
    switch (random() % 5) {
      case 0:
        text.erase(at, length);
        break;
      case 1:
        text.replace(at, 1, 1, static_cast<char>(random()));
        break;
      case 2:
        text.insert(at, text.substr(random() % (text.size() + 1), 4 * length));
        break;
      case 3:
        text.insert(at, splinter);
        break;
      default:
        text.replace(at, length, splinter);
    }
  }
  return text;
}

class ReaderTest : public ::testing::TestWithParam<FuzzedReader> {};

INSTANTIATE_TEST_SUITE_P(Fuzz, ReaderTest, ::testing::ValuesIn(FuzzedReaders()),
                         [](const auto& test) { return test.param.name; });

TEST_P(ReaderTest, DamagedInputBreaksNoRule) {
  const auto& [name, check, seeds] = GetParam();
  ASSERT_FALSE(seeds.empty());
  for (const std::string& seed : seeds) {
    const absl::StatusOr<bool> accepted = check(seed);
    ASSERT_TRUE(accepted.value_or(false)) << accepted.status() << "\n" << seed;
  }
  std::mt19937 random(1);
  int accepted = 0;
  for (int i = 0; i < kDamagedInputs; ++i) {
    const std::string input = Damage(seeds[i % seeds.size()], random);
    const absl::StatusOr<bool> result = check(input);
    ASSERT_TRUE(result.ok()) << result.status() << "\n" << absl::CEscape(input);
    accepted += *result ? 1 : 0;
  }
  // Both sides of the reader have been reached.
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, kDamagedInputs);
}

}  // namespace

}  // namespace kriger::test
