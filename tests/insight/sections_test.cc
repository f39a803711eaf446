#include "insight/studies.h"

namespace kriger::insight {
namespace {

TEST(Slices, FollowTheFunctionWithinTheirBands) {
  const auto accuracy = [](const Point& x) {
    return 0.9 - 0.05 * Square(std::log10(x[0]) + 2) + 0.01 * x[1];
  };
  Analysis analysis = Analyze(RandomTrials(
      Param("lr",
            "type: DOUBLE min_value: 1e-4 max_value: 1 scale_type: "
            "UNIT_LOG_SCALE") +
          Param("layers", "type: INTEGER min_value: 1 max_value: 4") +
          "goal: MAXIMIZE",
      40, accuracy));
  const std::vector<v1::Slice> slices = analysis.Slices({0.01, 2});
  ASSERT_EQ(slices.size(), 2);
  const v1::Slice& lr = slices[0];
  EXPECT_EQ(lr.values(0).double_value(), 1e-4);
  EXPECT_NEAR(lr.values(lr.values_size() / 2).double_value(), 0.01, 1e-9);
  int inside = 0;
  for (int i = 0; i < lr.values_size(); ++i) {
    const double truth = accuracy({lr.values(i).double_value(), 2});
    EXPECT_NEAR(lr.median(i), truth, 0.01);
    EXPECT_LT(lr.low(i), lr.median(i));
    EXPECT_LT(lr.median(i), lr.high(i));
    inside += lr.low(i) <= truth && truth <= lr.high(i) ? 1 : 0;
  }
  EXPECT_GT(inside, 0.8 * lr.values_size());
  ASSERT_EQ(slices[1].values_size(), 4);
  EXPECT_EQ(slices[1].values(3).int_value(), 4);
  EXPECT_NEAR(slices[1].median(3), 0.94, 0.003);
}

TEST(Contour, HasGapsWhereAParameterIsInactive) {
  const auto only = [](const char* value) {
    return absl::StrCat(
        "type: DOUBLE min_value: 0 max_value: 1 when { parent: 'opt' ",
        "values { string_value: '", value, "' } }");
  };
  Analysis analysis = Analyze(RandomTrials(
      Param("opt", "type: CATEGORICAL categorical_values: ['adam', 'sgd']") +
          Param("beta", only("adam")) + Param("momentum", only("sgd")),
      40, [](const Point& x) { return x[0] == 0 ? x[1] : 2 + x[2]; }));
  const Point adam = {0, 0.5, NAN};
  const v1::Slice momentum = analysis.Slices(adam)[2];
  EXPECT_NEAR(momentum.median(momentum.median_size() / 2), 2.5, 0.05);

  const v1::Contour contour = analysis.Contour(adam, 0, 2);
  ASSERT_EQ(contour.x_values_size(), 2);
  ASSERT_EQ(contour.median_size(), 2 * contour.y_values_size());
  for (int row = 0; row < contour.y_values_size(); ++row) {
    EXPECT_TRUE(std::isnan(contour.median(2 * row)));
    EXPECT_NEAR(contour.median(2 * row + 1),
                2 + contour.y_values(row).double_value(), 0.1);
  }
  EXPECT_THAT(analysis.Contour(adam, 1, 2).median(),
              testing::Each(testing::IsNan()));
}

}  // namespace
}  // namespace kriger::insight
