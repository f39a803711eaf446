#include "insight/widening.h"

#include "insight/studies.h"

namespace kriger::insight {
namespace {

struct WideningCase {
  std::string fields;
  // What follows "params.p.", or "" where there is no room.
  std::string lower;
  std::string upper;
};

std::string Range(const char* type, const char* low, const char* high,
                  const char* rest = "") {
  return absl::StrCat("type: ", type, " min_value: ", low, " max_value: ", high,
                      " ", rest);
}

std::string List(const char* values) {
  return absl::StrCat("type: DISCRETE discrete_values: [", values, "]");
}

TEST(Widening, RespectsScalesStepsAndNaturalLimits) {
  const char* log = "scale_type: UNIT_LOG_SCALE";
  const std::vector<WideningCase> cases = {
      {Range("DOUBLE", "1e-4", "0.1", log), "minValue=1e-05", "maxValue=1"},
      {Range("DOUBLE", "1e-4", "1", log), "minValue=1e-05", "maxValue=10"},
      {Range("DOUBLE", "1e-4", "0.5", log), "minValue=1e-05", "maxValue=1"},
      {Range("DOUBLE", "0.5", "1", log), "minValue=0.2", ""},
      {Range("DOUBLE", "0.9", "0.999", "scale_type: UNIT_REVERSE_LOG_SCALE"),
       "minValue=0.85", "maxValue=0.9999"},
      {Range("DOUBLE", "0", "1"), "", ""},
      {Range("DOUBLE", "0", "0.5"), "", "maxValue=0.8"},
      {Range("DOUBLE", "0.1", "0.9"), "minValue=0.01", "maxValue=0.99"},
      {Range("DOUBLE", "-5", "5"), "minValue=-10", "maxValue=10"},
      {Range("DOUBLE", "-6", "-1"), "minValue=-8", "maxValue=-0.1"},
      {Range("DOUBLE", "0.1", "0.5", "step: 0.1"), "", "maxValue=0.7"},
      {Range("INTEGER", "1", "4"), "", "maxValue=6"},
      {Range("INTEGER", "2", "8"), "minValue=1", "maxValue=11"},
      {Range("INTEGER", "64", "512", "step: 32"), "minValue=32",
       "maxValue=704"},
      {Range("INTEGER", "16", "256", log), "minValue=8", "maxValue=500"},
      {List("16, 32, 64"), "discreteValues=[8, 16, 32, 64]",
       "discreteValues=[16, 32, 64, 128]"},
      {List("1, 2, 3"), "", "discreteValues=[1, 2, 3, 4]"},
      {List("0, 0.1, 0.2"), "", "discreteValues=[0, 0.1, 0.2, 0.3]"},
      {List("0.5, 0.7, 0.9"), "discreteValues=[0.3, 0.5, 0.7, 0.9]",
       "discreteValues=[0.5, 0.7, 0.9, 0.95]"},
  };
  for (const auto& [fields, lower, upper] : cases) {
    const Parameter parameter(SpecOf(Param("p", fields)).params(0));
    for (const auto& [bound, expected] :
         {std::pair(Finding::LOWER, lower), std::pair(Finding::UPPER, upper)}) {
      EXPECT_EQ(Widen(parameter, bound).value_or(Widening()).assignment,
                expected.empty() ? "" : "params.p." + expected)
          << fields;
    }
  }
}

}  // namespace
}  // namespace kriger::insight
