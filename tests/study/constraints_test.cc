#include <cmath>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "study/allowed_points.h"
#include "study/constraints/expression.h"
#include "support/proto.h"
#include "support/status.h"

namespace kriger {
namespace {

using ::testing::HasSubstr;

constexpr char kParams[] = R"(
  params {parameter_name: 'a' type: INTEGER min_value: -2000 max_value: 2000}
  params {parameter_name: 'b' type: INTEGER min_value: 0 max_value: 2000}
  params {parameter_name: 'x' type: DOUBLE min_value: 0 max_value: 1}
  params {parameter_name: 'a-b' type: DOUBLE min_value: 1e-6 max_value: 1
          scale_type: UNIT_LOG_SCALE}
  params {parameter_name: 'opt' type: CATEGORICAL
          categorical_values: ['adam', 'sgd']}
  params {parameter_name: 'size' type: CATEGORICAL
          categorical_values: ['64', '-1']}
  params {parameter_name: 'amp' type: BOOLEAN}
  params {parameter_name: 'momentum' type: DOUBLE min_value: 0 max_value: 1
          when {parent: 'opt' values {string_value: 'sgd'}}})";

SearchSpace SpaceWith(const std::vector<std::string>& constraints) {
  auto spec = test::ParseProto<v1::HyperparameterSpec>(kParams);
  for (const std::string& text : constraints)
    spec.add_parameter_constraints(text);
  return SearchSpace(spec);
}

absl::StatusOr<constraints::Term> Parse(const std::string& text) {
  static const SearchSpace space = SpaceWith({});
  return constraints::Parse(text, space.parameters());
}

// a=-7, b=0, x=0.1, a-b=0.2, opt=adam, size=64, amp=true.
const Point kPoint = {-7, 0, 0.1, 0.2, 0, 0, 1, NAN};

bool Holds(const std::string& text) {
  return constraints::Violation(test::Unwrap(Parse(text)), kPoint) == 0;
}

TEST(ExpressionTest, ComputesAsPythonDoes) {
  for (const std::string text : {"a % 3 == 2",
                                 "a // 2 == -4",
                                 "7 % -3 == -2",
                                 "-2 ** 2 == -4",
                                 "2 ** 3 ** 2 == 512",
                                 "2 ** -1 == .5",
                                 "1 + 2 * 3 == 7",
                                 "8 - 2 - 1 == 5",
                                 "8 / 2 / 2 == 2",
                                 "-8 < a <= -7 < b",
                                 "not a > 0 and b == 0",
                                 "a > 0 and b > 0 or amp",
                                 "a < 0 && !(b > 0) || false",
                                 "a in [1, -7,]",
                                 "a not in (1, 2)",
                                 "(1 if amp else 2) == 1",
                                 "amp + (a < 0) == 2",
                                 "min(a, b, 3) + max(a, 1) == -6",
                                 "abs(a) == 7",
                                 "round(2.5) == 2",
                                 "log2(size) == 6",
                                 "amp == True",
                                 "opt == 'adam'",
                                 "sgd != opt",
                                 "opt in [\"adam\"]",
                                 "size == 64",
                                 "size != -1",
                                 "size == '64'",
                                 "opt != size",
                                 "a-b == 0.2",
                                 "a - b == -7",
                                 "`a`-b == -7",
                                 "x + a-b == 0.3",
                                 "x + a-b - 0.3 == 0",
                                 "0.3 % x == 0"}) {
    EXPECT_TRUE(Holds(text)) << text;
    EXPECT_FALSE(Holds("not (" + text + ")")) << text;
  }
  EXPECT_FALSE(Holds("1e15 == 1e15 + 1"));
  EXPECT_FALSE(Holds("1e-15 == 2e-15"));
}

TEST(ExpressionTest, AnInactiveParameterRulesNothingOut) {
  for (const char* text :
       {"momentum > 2", "not momentum > -1", "a > 0 or momentum > 2",
        "1 + momentum * 2 in [9]", "not active(momentum)"}) {
    EXPECT_TRUE(Holds(text)) << text;
  }
  EXPECT_FALSE(Holds("a > 0 and momentum > 2"));
  EXPECT_FALSE(Holds("active(momentum)"));
}

TEST(ExpressionTest, WhatCannotBeComputedIsNeitherTrueNorFalse) {
  for (const char* text : {"a / b < 2", "not a / b < 2", "a % b != 1",
                           "sqrt(a) != 1", "log(b) < 0", "10 ** 400 > 0"}) {
    EXPECT_FALSE(Holds(text)) << text;
  }
  EXPECT_TRUE(Holds("b == 0 or a / b < 2"));
}

TEST(ExpressionTest, ErrorsNameTheCause) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "it ends where a parameter or a value should follow"},
      {"a = 1", "write == to compare"},
      {"a ^ 2 > 1", "write ** for a power"},
      {"a * b", "is neither true nor false"},
      {"2a > 1", "'2a' is not a number"},
      {"(a > 1", "it ends where ')'"},
      {"a > 1 b", "'b' stands where an operator should"},
      {"momentun > 1", "did you mean momentum?"},
      {"otp == 'sgd'", "did you mean opt?"},
      {"opt == 'adamw'", "it takes one of adam, sgd"},
      {"opt > 1", "has the category 'adam', which is not a number"},
      {"a == 'x'", "'x' is text"},
      {"min(a) > 1", "two or more arguments"},
      {"__import__('os').system('id')", "is not a number"},
      {"exec('1') > 0", "'exec' is not a function"},
      {std::string(500, '(') + "amp" + std::string(500, ')'),
       "too deeply nested"},
      {std::string(3000, '-') + "a > 1", "too deeply nested"}};
  for (const auto& [text, error] : cases) {
    EXPECT_THAT(test::MessageOf(Parse(text)), HasSubstr(error)) << text;
  }
}

TEST(ExpressionTest, CopiesWithinCopiesAreRefused) {
  std::string text = std::string(30, '(') + "a";
  for (int i = 0; i < 30; ++i) text += " in [1, 2, 3])";
  EXPECT_THAT(test::MessageOf(Parse(text)), HasSubstr("too long"));
}

TEST(ExpressionTest, AnyWordsAreRefusedOrGiveAViolation) {
  const std::vector<std::string> words = {
      "a",  "b",     "x",    "opt",  "size",    "amp",  "momentum", "'sgd'",
      "0",  "1e308", "(",    ")",    "-",       "*",    "/",        "%",
      "**", "<",     "==",   "and",  "not",     "in [", "]",        ",",
      "if", "else",  "min(", "log(", "active(", "`",    "\xff"};
  std::mt19937 random(1);
  int accepted = 0;
  for (int i = 0; i < 60000; ++i) {
    std::string text;
    for (size_t n = 1 + random() % 7; n > 0; --n) {
      text += words[random() % words.size()] + " ";
    }
    const absl::StatusOr<constraints::Term> term = Parse(text);
    if (!term.ok()) continue;
    ++accepted;
    const double violation = constraints::Violation(*term, kPoint);
    ASSERT_TRUE(std::isfinite(violation) && violation >= 0) << text;
  }
  EXPECT_GT(accepted, 200);
}

TEST(AllowedPointsTest, SmallRegionsAreReachedFromAnywhere) {
  const std::vector<std::vector<std::string>> problems = {
      {"a % 64 == 0", "b > 0", "a % b == 0", "b >= 16"},
      {"x + a-b + momentum == 1", "opt == 'sgd'"},
      {"abs(a) * b <= 512", "abs(a) >= 8", "b >= 8"},
      {"a + b == 1234", "x * a-b < 1e-7", "amp"}};
  for (const std::vector<std::string>& constraints : problems) {
    const SearchSpace space = SpaceWith(constraints);
    std::mt19937 random(1);
    std::set<std::string> found;
    int reached = 0;
    for (int seed = 0; seed < 100; ++seed) {
      std::vector<double> units(space.dimensions());
      for (double& unit : units) unit = random() * 0x1p-32;
      const auto point =
          FindAllowedPoint(space, space.FromUnits(units), seed, 1000);
      if (!point) continue;
      ++reached;
      EXPECT_TRUE(space.Allows(*point));
      EXPECT_OK(space.Encode(space.Decode(*point)));
      found.insert(ParamsJson(space.Decode(*point)));
    }
    EXPECT_GE(reached, 90) << constraints.front();
    EXPECT_GE(found.size(), 70) << constraints.front();
  }
}

TEST(AllowedPointsTest, ALoneSolutionIsFoundAndItsAbsenceProven) {
  // 1987 and 1993 are primes.
  const Witness lone =
      SeekAllowedPoint(SpaceWith({"a > b", "a * b == 1987 * 1993"}));
  ASSERT_TRUE(lone.point.has_value());
  EXPECT_EQ(lone.point.value_or(Point())[0], 1993);
  const Witness none =
      SeekAllowedPoint(SpaceWith({"b % 6 == 0", "b % 4 == 1"}));
  EXPECT_TRUE(!none.point && none.is_proven);
}

TEST(SearchSpaceTest, ATrialOfAnotherSpaceHasAPlace) {
  const SearchSpace space = SpaceWith({});
  const Point point =
      space.EncodeLoosely(ToProto(Params{{"a", int64_t{5000}},
                                         {"a-b", -1.0},
                                         {"opt", std::string("lion")},
                                         {"gone", true}}));
  EXPECT_EQ(point[0], 5000);
  EXPECT_TRUE(std::isnan(point[1]));
  // It has no place on a log scale.
  EXPECT_TRUE(std::isnan(point[3]));
  EXPECT_GE(point[4], 2);
}

}  // namespace
}  // namespace kriger
