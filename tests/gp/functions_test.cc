// The parts of the model that are plain functions.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <vector>

#include "gp/acquisition.h"
#include "gp/maximize.h"
#include "gp/warp.h"
#include "gtest/gtest.h"

namespace kriger::gp {
namespace {

// ln of the integral of t phi(t - z) over t > 0, by the midpoint rule.
double LogGainByIntegration(double z) {
  constexpr int kSteps = 200000;
  const double width = (z < -4 ? -40 / z : 12 + std::max(z, 0.0)) / kSteps;
  double sum = 0;
  for (int i = 0; i < kSteps; ++i) {
    const double t = (i + 0.5) * width;
    sum += t * std::exp(t * z - t * t / 2) * width;
  }
  return std::log(sum / std::sqrt(2 * std::numbers::pi)) - z * z / 2;
}

TEST(LogExpectedGainTest, MatchesTheIntegralFarPastUnderflow) {
  for (const double z : {6.0, 0.0, -1.0, -8.0, -19.99, -20.01, -40.0, -1e3}) {
    EXPECT_NEAR(LogExpectedGain(3 * z, 9).value,
                std::log(3) + LogGainByIntegration(z), 1e-7)
        << z;
  }
}

TEST(LogExpectedGainTest, RisesWithMeanAndVarianceEverywhere) {
  for (const double mean : {-1e6, -30.0, -1.0, 0.0, 1e6}) {
    for (const double variance : {1e-14, 1.0}) {
      const LogValue gain = LogExpectedGain(mean, variance);
      EXPECT_TRUE(std::isfinite(gain.value + gain.by_mean + gain.by_variance));
      EXPECT_GT(gain.by_mean, 0);
      EXPECT_GE(gain.by_variance, 0);
    }
  }
}

TEST(LogChanceOfGainTest, IsTheNormalTailOnBothSidesOfTheSeries) {
  for (const double z : {3.0, 0.0, -19.99, -20.01, -35.0}) {
    EXPECT_NEAR(LogChanceOfGain(3 * z, 9).value,
                std::log(std::erfc(-z / std::numbers::sqrt2) / 2), 1e-9);
  }
  EXPECT_TRUE(std::isfinite(LogChanceOfGain(-1e6, 1).value));
}

TEST(AcquisitionTest, TheChanceWithinBoundsIsADifferenceOfTails) {
  const auto below = [](double z) {
    return std::erfc(-z / std::numbers::sqrt2) / 2;
  };
  for (const double mean : {-9.0, 0.5, 1.9, 11.0}) {
    const LogValue chance = LogChanceWithin(1, 2, mean, 4);
    EXPECT_NEAR(chance.value,
                std::log(below((2 - mean) / 2) - below((1 - mean) / 2)), 1e-6);
    EXPECT_NEAR(
        chance.by_mean,
        (LogChanceWithin(1, 2, mean + 1e-6, 4).value - chance.value) / 1e-6,
        1e-5);
    EXPECT_NEAR(
        chance.by_variance,
        (LogChanceWithin(1, 2, mean, 4 + 1e-6).value - chance.value) / 1e-6,
        1e-5);
    EXPECT_NEAR(LogChanceWithin(-INFINITY, 2, mean, 4).value,
                std::log(below((2 - mean) / 2)), 1e-9);
    EXPECT_NEAR(LogChanceWithin(1, INFINITY, mean, 4).value,
                std::log(below((mean - 1) / 2)), 1e-9);
  }
  EXPECT_TRUE(std::isfinite(LogChanceWithin(1, 2, 1e4, 1e-4).value));
}

TEST(WarpTest, ATargetScaleAgreesWithTheWarpAndUndoesIt) {
  const std::vector<double> scores = {5, 4, 3, 1, -900};
  std::vector<double> shortfalls = scores;
  ShortfallScale shortfall_scale;
  ASSERT_TRUE(ToShortfalls(shortfalls, shortfall_scale));
  Warped warped;
  Warp(shortfalls, 0.5, warped);
  const TargetScale scale(shortfall_scale, 0.5, warped);
  for (size_t i = 0; i < scores.size(); ++i) {
    EXPECT_NEAR(scale.TargetOf(scores[i]), warped.targets[i], 1e-12);
  }
  for (const double score : {50.0, 5.0, 2.0, -900.0}) {
    const double merit = (score - 5) / 2;
    EXPECT_NEAR(scale.MeritOf(scale.TargetOf(score)), merit, 1e-9);
    EXPECT_NEAR(scale.TargetOfMerit(merit), scale.TargetOf(score), 1e-12);
  }
}

std::vector<double> Targets(std::vector<double> scores, double log_offset = 0) {
  EXPECT_TRUE(ToShortfalls(scores));
  Warped warped;
  Warp(scores, log_offset, warped);
  return warped.targets;
}

TEST(WarpTest, KeepsOrderAndTiesAndStandardizes) {
  constexpr double kMax = std::numeric_limits<double>::max();
  for (const std::vector<double>& scores :
       std::vector<std::vector<double>>{{1, 2},
                                        {-1e50, -3, -3, 0.5, 0.9, 0.9, 1},
                                        {0, 0, 0, 0, 1},
                                        {0, 1, 1, 1, 1},
                                        {-kMax, -kMax, -kMax, 0, kMax},
                                        {1e-300, 2e-300, 3e-300, 4e-300}}) {
    for (const double log_offset : {-5, 0, 5}) {
      const std::vector<double> targets = Targets(scores, log_offset);
      for (size_t i = 1; i < scores.size(); ++i) {
        EXPECT_LE(targets[i - 1], targets[i]);
        EXPECT_EQ(targets[i - 1] == targets[i], scores[i - 1] == scores[i]);
      }
      EXPECT_NEAR(std::accumulate(targets.begin(), targets.end(), 0.0), 0,
                  1e-12);
      EXPECT_NEAR(std::inner_product(targets.begin(), targets.end(),
                                     targets.begin(), 0.0),
                  static_cast<double>(scores.size()), 1e-12);
    }
  }
}

TEST(WarpTest, NoShortfallDwarfsTheRest) {
  std::vector<double> scores = {3, 2, 1, -1e300, 1.5};
  ASSERT_TRUE(ToShortfalls(scores));
  EXPECT_EQ(scores[4], 1);
  EXPECT_LT(scores[3], 53);
}

TEST(WarpTest, OnlyAScoreThatBlewUpIsAFailure) {
  const auto failures = [](std::vector<double> scores) {
    FailDiverged(scores);
    return std::ranges::count_if(
        scores, [](double score) { return std::isnan(score); });
  };
  EXPECT_EQ(failures({-1.1, -1e12, -1.3, -1e50, -1.2}), 2);
  EXPECT_EQ(failures({-1e-3, -1, -1e3, -1e6, -1e9}), 0);
  EXPECT_EQ(failures({0, 0, 0, -5}), 0);
  EXPECT_EQ(failures({1e50, 1.1, 1.2, 1.3}), 0);
  EXPECT_EQ(failures({-1e-9, -1, -2}), 0);
}

TEST(WarpTest, FailuresRankBelowTheWorst) {
  const std::vector<double> targets = Targets({NAN, -1e50, 2, NAN, 3});
  EXPECT_LT(targets[0], targets[1]);
  EXPECT_EQ(targets[0], targets[3]);
  EXPECT_LT(Targets({NAN, 5})[0], 0);
}

TEST(WarpTest, EqualOutcomesTeachNothing) {
  for (std::vector<double> scores :
       std::vector<std::vector<double>>{{}, {4}, {4, 4, 4}, {NAN, NAN}}) {
    EXPECT_FALSE(ToShortfalls(scores));
    EXPECT_EQ(scores, std::vector(scores.size(), 0.0));
  }
}

// Highest at (0.3, 2), which is outside the bounds.
double Peak(std::span<const double> x, std::span<double> gradient) {
  gradient[0] = -20 * (x[0] - 0.3);
  gradient[1] = -2 * (x[1] - 2);
  return -10 * std::pow(x[0] - 0.3, 2) - std::pow(x[1] - 2, 2);
}

TEST(MaximizeTest, FindsAMaximumOnABound) {
  std::vector<double> x = {0.9, -5};
  EXPECT_NEAR(
      Maximize(Peak, {.lower = {0, 0}, .upper = {1, 1}, .tolerance = 1e-12}, x),
      -1, 1e-9);
  EXPECT_NEAR(x[0], 0.3, 1e-5);
  EXPECT_EQ(x[1], 1);
}

TEST(MaximizeTest, KeepsToItsBudget) {
  int calls = 0;
  const auto counted = [&](std::span<const double> x, std::span<double> slope) {
    ++calls;
    return Peak(x, slope);
  };
  std::vector<double> x = {0.9, 0};
  Maximize(counted,
           {.lower = {0, 0},
            .upper = {1, 1},
            .first_step = 1e-3,
            .tolerance = 0,
            .max_evaluations = 3},
           x);
  EXPECT_EQ(calls, 3);
}

TEST(MaximizeTest, KeepsTheBestPointWhenTheObjectiveBreaksDown) {
  const auto broken = [](std::span<const double> x, std::span<double> slope) {
    return x[1] > 0.5 ? NAN : Peak(x, slope);
  };
  std::vector<double> x = {0.9, 0};
  std::vector<double> unused(2);
  const double start = Peak(x, unused);
  const double best = Maximize(
      broken, {.lower = {0, 0}, .upper = {1, 1}, .first_step = 0.1}, x);
  EXPECT_GT(best, start);
  EXPECT_EQ(best, broken(x, unused));
}

}  // namespace
}  // namespace kriger::gp
