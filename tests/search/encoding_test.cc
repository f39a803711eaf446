#include "search/encoding.h"

#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "search/harness.h"

namespace kriger::search {
namespace {

// A number, a flag, and a number that exists only with the flag.
std::string Conditional() {
  return UnitCube(1) + Param("on", "type: BOOLEAN") +
         Param("y",
               "type: DOUBLE min_value: 0 max_value: 1 "
               "when { parent: 'on' values { bool_value: true } }");
}

std::vector<double> Features(const Encoding& encoding, const Units& units) {
  std::vector<double> features;
  encoding.AppendFeatures(units, features);
  return features;
}

TEST(EncodingTest, ConstantsAreLeftOutOfTheModel) {
  const Harness study(Param("k", "type: DOUBLE min_value: 2 max_value: 2") +
                      UnitCube(2) +
                      Param("c", "type: CATEGORICAL categorical_values: 'a'"));
  const Encoding encoding(study.space());
  EXPECT_EQ(encoding.layout().columns(), 2);
  EXPECT_EQ(encoding.varying(), (std::vector{1, 2}));
}

TEST(EncodingTest, TheModelSeesOnlyValidValues) {
  const Harness study(
      Param("c", "type: CATEGORICAL categorical_values: ['a', 'b', 'c']") +
      Param("n", "type: INTEGER min_value: 1 max_value: 4"));
  // The middle of the second of four cells, and the third category.
  EXPECT_EQ(Features(Encoding(study.space()), {0.7, 0.26}),
            (std::vector{0.375, 2.0}));
}

TEST(EncodingTest, InactiveIsOnePlaceEquallyFarFromEveryValue) {
  const Harness study(Conditional());
  const Encoding encoding(study.space());
  const std::vector<double> inactive = Features(encoding, {0.5, 0, 0.1});
  EXPECT_EQ(inactive, Features(encoding, {0.5, 0, 0.9}));
  const auto distance = [&](double y) {
    return encoding.Clearance(Features(encoding, {0.5, 1, y}), inactive, 10);
  };
  EXPECT_NEAR(distance(0), distance(0.4), 1e-12);
  EXPECT_NEAR(distance(1), distance(0.4), 1e-12);
}

TEST(EncodingTest, TrialsOutsideTheSpaceKeepTheirPlaces) {
  using Place = Encoding::Place;
  const Harness study(
      Param("c", "type: CATEGORICAL categorical_values: ['a', 'b']") +
      Param("batch", "type: DISCRETE discrete_values: [10, 20, 60, 100]") +
      Integer("k", 3, 3));
  const Encoding encoding(study.space());
  const auto expect = [&](const Point& point, Place place, double batch,
                          double c) {
    std::vector<double> features;
    EXPECT_EQ(encoding.AppendFeaturesOf(point, features), place)
        << Spell(point);
    EXPECT_NEAR(features[0], batch, 1e-3) << Spell(point);
    EXPECT_EQ(features[1], c) << Spell(point);
  };
  expect({1, 20, 3}, Place::kInside, 0.375, 1);
  expect({1, 30, 3}, Place::kOutside, 0.4375, 1);
  expect({77, 140, 3}, Place::kOutside, 1.125, 77);
  expect({0, 10, 4}, Place::kUnclear, 0.125, 0);
  expect({NAN, NAN, 3}, Place::kUnclear, 0.5, -2);
}

TEST(EncodingTest, DerivativesMatchFiniteDifferences) {
  const Harness study(Conditional());
  const Encoding encoding(study.space());
  const std::vector<double> gradient = {0.7, -1.3, 2.1, 0};
  const auto linear = [&](const Units& units) {
    return std::inner_product(gradient.begin(), gradient.end(),
                              Features(encoding, units).begin(), 0.0);
  };
  const Units at = {0.2, 1, 0.35};
  for (const int index : {0, 2}) {
    Units moved = at;
    moved[index] += 1e-7;
    EXPECT_NEAR(encoding.Derivative(index, Features(encoding, at), gradient),
                (linear(moved) - linear(at)) / 1e-7, 1e-5);
  }
}

}  // namespace
}  // namespace kriger::search
