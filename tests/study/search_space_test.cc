#include "study/search_space.h"

#include <cmath>
#include <set>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "study/arguments.h"
#include "support/proto.h"
#include "support/status.h"

namespace kriger {
namespace {

using test::MessageOf;
using test::ParseProto;
using test::Unwrap;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Parameter Make(const std::string& text) {
  return Parameter(
      ParseProto<v1::ParameterSpec>("parameter_name: 'p' " + text));
}

std::set<std::string> AllTexts(const Parameter& parameter) {
  std::set<std::string> texts;
  for (int i = 0; i <= 1000; ++i) {
    texts.insert(ValueText(parameter.Decode(parameter.FromUnit(i / 1000.0))));
  }
  return texts;
}

TEST(ParameterTest, StepsGiveExactlyTheirMultiples) {
  EXPECT_THAT(
      AllTexts(Make("type: INTEGER min_value: 1 max_value: 10 step: 3")),
      ElementsAre("1", "10", "4", "7"));
  EXPECT_THAT(
      AllTexts(Make("type: INTEGER min_value: 2 max_value: 10 step: 5")),
      ElementsAre("2", "7"));
  EXPECT_THAT(
      AllTexts(Make("type: DOUBLE min_value: .1 max_value: .7 step: .2")),
      ElementsAre("0.1", "0.3", "0.5", "0.7"));
}

TEST(ParameterTest, EqualBoundsMakeAConstant) {
  const Parameter constant = Make("type: DOUBLE min_value: .5 max_value: .5");
  EXPECT_EQ(constant.size(), 1);
  EXPECT_THAT(AllTexts(constant), ElementsAre("0.5"));
}

TEST(ParameterTest, EveryValueSurvivesTheUnitInterval) {
  for (const char* scale : {"NONE", "UNIT_LINEAR_SCALE", "UNIT_LOG_SCALE",
                            "UNIT_REVERSE_LOG_SCALE"}) {
    for (const char* values :
         {"type: INTEGER min_value: 1 max_value: 300",
          "type: DISCRETE discrete_values: [.5, 1, 64, 1e4]"}) {
      const Parameter parameter =
          Make(std::string(values) + " scale_type: " + scale);
      for (int64_t i = 0; i < parameter.size(); ++i) {
        const double unit = parameter.ToUnit(parameter.At(i));
        ASSERT_TRUE(unit > 0 && unit < 1) << scale;
        ASSERT_EQ(parameter.FromUnit(unit), parameter.At(i)) << scale;
      }
    }
  }
}

TEST(ParameterTest, LogScalesAreFinerAtOneEndAndKeepTheirBounds) {
  const std::string range = "type: DOUBLE min_value: 1e-5 max_value: 10 ";
  const Parameter log = Make(range + "scale_type: UNIT_LOG_SCALE");
  EXPECT_NEAR(log.FromUnit(0.5), 0.01, 1e-12);
  EXPECT_EQ(log.FromUnit(0), 1e-5);
  EXPECT_EQ(Unwrap(log.Encode(ToProto(Value("1e-5")))), 1e-5);
  const Parameter reverse = Make(range + "scale_type: UNIT_REVERSE_LOG_SCALE");
  EXPECT_NEAR(reverse.FromUnit(0.5), 10 + 1e-5 - 0.01, 1e-12);
  EXPECT_EQ(reverse.FromUnit(1), 10);
}

TEST(ParameterTest, RefusalsSayWhatIsAllowed) {
  const Parameter stepped =
      Make("type: INTEGER min_value: 1 max_value: 10 step: 3");
  EXPECT_EQ(
      MessageOf(stepped.Encode(ToProto(Value(2.5)))),
      "p cannot be '2.5': it takes a whole number from 1 to 10 in steps of 3");
  EXPECT_FALSE(stepped.Encode(ToProto(Value(13.0))).ok());
  EXPECT_FALSE(stepped.Encode(ToProto(Value("nan"))).ok());
  const Parameter category =
      Make("type: CATEGORICAL categorical_values: ['1.10', 'a']");
  EXPECT_EQ(Unwrap(category.Encode(ToProto(Value(1.1)))), 0);
  EXPECT_THAT(MessageOf(category.Encode(ToProto(Value("1.1")))),
              HasSubstr("one of 1.10, a"));
}

v1::HyperparameterSpec ConditionalSpec() {
  return ParseProto<v1::HyperparameterSpec>(R"pb(
    params {
      parameter_name: "nesterov"
      type: BOOLEAN
      when {
        parent: "depth"
        values { int_value: 3 }
      }
    }
    params {
      parameter_name: "depth"
      type: INTEGER
      min_value: 1
      max_value: 3
      when {
        parent: "opt"
        values { string_value: "sgd" }
      }
    }
    params {
      parameter_name: "opt"
      type: CATEGORICAL
      categorical_values: [ "adam", "sgd" ]
    }
  )pb");
}

TEST(SearchSpaceTest, InactiveParametersAreAbsentAndNotCounted) {
  const SearchSpace space(ConditionalSpec());
  EXPECT_EQ(space.CountPoints(), 5);
  EXPECT_EQ(ParamsJson(space.Decode(space.FromUnits({1, 1, 0}))),
            R"({"opt": "adam"})");
  EXPECT_EQ(ParamsJson(space.Decode(space.FromUnits({1, 1, 1}))),
            R"({"depth": 3, "nesterov": true, "opt": "sgd"})");
}

TEST(SearchSpaceTest, EncodingNamesWhatIsWrong) {
  const SearchSpace space(ConditionalSpec());
  const auto error = [&](const Params& params) {
    return MessageOf(space.Encode(ToProto(params)));
  };
  EXPECT_THAT(error({{"opt", "adam"}, {"depth", 1.0}}),
              HasSubstr("depth does not exist"));
  EXPECT_THAT(error({{"opt", "sgd"}}), HasSubstr("depth has no value"));
  EXPECT_THAT(error({{"opt", "sgd"}, {"dept", 1.0}}),
              HasSubstr("did you mean depth"));
  const Point filled = Unwrap(space.Encode(ToProto(Params{{"opt", "sgd"}}),
                                           SearchSpace::Missing::kFill));
  EXPECT_EQ(filled[1], 2);
}

TEST(ArgumentsTest, EachStyleCanBeReadBackByItsParser) {
  const ParamMap params = ToProto(Params{{"a", -1e-5},
                                         {"amp", true},
                                         {"off", false},
                                         {"units", "64,16"},
                                         {"x", 2.0}});
  EXPECT_THAT(FormatArguments({}, params, v1::JobSpec::EQUALS),
              ElementsAre("--a=-1e-05", "--amp", "--units=64,16", "--x=2"));
  EXPECT_THAT(
      FormatArguments({}, params, v1::JobSpec::SPACE),
      ElementsAre("--a", "-0.00001", "--amp", "--units", "64,16", "--x", "2"));
  EXPECT_THAT(FormatArguments({}, params, v1::JobSpec::HYDRA),
              ElementsAre("a=-1e-05", "amp=true", "off=false", "units='64,16'",
                          "x=2.0"));
  EXPECT_THAT(FormatArguments({}, params, v1::JobSpec::NONE), ElementsAre());
}

TEST(ValuesTest, GuessesTypesAsJsonWould) {
  const auto guess = [](const char* text) {
    return ValueJson(GuessValue(text));
  };
  EXPECT_EQ(guess("64"), "64");
  EXPECT_EQ(guess(".5"), "0.5");
  EXPECT_EQ(guess("010"), "\"010\"");
  EXPECT_EQ(guess("[1, 2]"), "[1, 2]");
  EXPECT_EQ(guess("true"), "true");
  EXPECT_EQ(guess("adam"), "\"adam\"");
}

}  // namespace
}  // namespace kriger
