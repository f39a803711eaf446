#include "gp/hypervolume.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <random>
#include <vector>

#include "gp/backend.h"
#include "gp/boxes.h"
#include "gtest/gtest.h"
#include "support/status.h"

namespace kriger::gp {
namespace {

bool IsBelow(const GridPoint& cell, const GridPoint& corner) {
  return std::ranges::equal(cell, corner, std::less());
}

TEST(BoxesTest, CoverEachUndominatedCellOnceAndNoOther) {
  constexpr int kTop = 5;
  std::mt19937 bits(1);
  for (int round = 0; round < 30; ++round) {
    const size_t width = 2 + round % 3;
    std::vector<GridPoint> front(round / 2, GridPoint(width));
    for (GridPoint& point : front) {
      for (int& level : point) level = static_cast<int>(bits() % kTop);
    }
    const auto boxes = UndominatedBoxes(front, GridPoint(width, kTop), 1000)
                           .value_or(std::vector<Box>());
    GridPoint cell(width);
    for (int code = 0; code < std::pow(kTop, width); ++code) {
      int digits = code;
      for (int& level : cell)
        level = std::exchange(digits, digits / kTop) % kTop;
      const auto holds = [&](const Box& box) {
        return IsBelow(cell, box.high) &&
               std::ranges::equal(cell, box.low, std::greater_equal());
      };
      const bool is_dominated = std::ranges::any_of(
          front, [&](const GridPoint& point) { return IsBelow(cell, point); });
      ASSERT_EQ(std::ranges::count_if(boxes, holds), is_dominated ? 0 : 1)
          << round;
    }
  }
}

TEST(BoxesTest, ThreeObjectivesTakeAboutTwoForEachPoint) {
  std::mt19937 bits(1);
  std::vector<GridPoint> front;
  for (int i = 0; i < 200; ++i) {
    const int a = static_cast<int>(bits() % 5000);
    const int b = static_cast<int>(bits() % 5000);
    front.push_back({1 + a, 1 + b, 10000 - a - b});
  }
  EXPECT_TRUE(UndominatedBoxes(front, GridPoint(3, 20000), 401).has_value());
  EXPECT_FALSE(UndominatedBoxes(front, GridPoint(3, 20000), 200).has_value());
}

// Two models of one number, and a front of the points (1, 0) and (0, 2) in
// targets. Above 0 the first merit rises three times as fast as its target.
class HypervolumeGainTest : public testing::Test {
 protected:
  HypervolumeGainTest() {
    const Kernel kernel = {.numeric_columns = 1, .lengthscales = {0.4}};
    const std::vector<double> inputs = {0, 1};
    const std::vector<double> noise = {1e-4, 1e-4};
    first_->Condition(kernel, inputs, noise, std::vector{1.0, -0.5});
    second_->Condition(kernel, inputs, noise, std::vector{-0.5, 2.0});
    gain_.Configure({{&posteriors_[0], {-1, 0, 1}, {1, 3, 3}},
                     {&posteriors_[1], {-1, 0, 2}, {1, 1, 1}}},
                    UndominatedBoxes({{2, 1}, {1, 2}}, {3, 3}, 9)
                        .value_or(std::vector<Box>()),
                    2);
  }

  double Score(double x) {
    double score = 0;
    gain_.Score({&x, 1}, {&score, 1});
    return score;
  }

  Backend backend_ = test::Unwrap(Backend::Load());
  std::unique_ptr<Model> first_ = backend_.NewModel();
  std::unique_ptr<Model> second_ = backend_.NewModel();
  Posterior posteriors_[2] = {Posterior(*first_), Posterior(*second_)};
  HypervolumeGain gain_;
};

TEST_F(HypervolumeGainTest, MatchesSampling) {
  constexpr int kDraws = 200000;
  const double x = 0.6;
  Prediction at[2];
  for (const int i : {0, 1}) posteriors_[i].PredictWithGradient({&x, 1}, at[i]);
  std::mt19937 bits(1);
  std::normal_distribution normal;
  const auto draw = [&](const Prediction& of) {
    return of.mean + std::sqrt(2 * of.variance) * normal(bits);
  };
  double sum = 0;
  for (int i = 0; i < kDraws; ++i) {
    // Lengths from the reference. The front dominates 4 by 1, and 1 by 3.
    const double target = draw(at[0]);
    const double a = std::max(1 + (target > 0 ? 3 * target : target), 0.0);
    const double b = std::max(1 + draw(at[1]), 0.0);
    sum += a * b - std::min(a, 4.0) * std::min(b, 1.0) -
           std::min(a, 1.0) * std::clamp(b - 1, 0.0, 2.0);
  }
  EXPECT_NEAR(Score(x), std::log(sum / kDraws), 0.02);
}

TEST_F(HypervolumeGainTest, GradientMatchesFiniteDifferences) {
  // Near the inputs, the gain is far out in the tail.
  for (const double x : {0.004, 0.1, 0.6, 0.99}) {
    double slope = 0;
    EXPECT_NEAR(gain_.ScoreWithGradient({&x, 1}, {&slope, 1}), Score(x), 1e-6);
    EXPECT_NEAR(slope, (Score(x + 1e-6) - Score(x - 1e-6)) / 2e-6,
                1e-3 * std::abs(slope))
        << x;
  }
}

}  // namespace
}  // namespace kriger::gp
