// Tables of results, and the means of repeated ones.

#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/numbers.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "study/repeats.h"
#include "study/results/table.h"
#include "support/proto.h"
#include "support/status.h"

namespace kriger::results {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

absl::StatusOr<Table> Read(const std::string& text, Fit fit = Fit::kExact,
                           const Renames& renames = {}) {
  static const auto spec = test::ParseProto<v1::HyperparameterSpec>(R"(
    hyperparameter_metric_tag: 'val_loss'
    params {parameter_name: 'lr' type: DOUBLE min_value: 0 max_value: 2}
    params {parameter_name: 'units' type: INTEGER min_value: 1 max_value: 4096}
    params {parameter_name: 'opt' type: CATEGORICAL
            categorical_values: ['adam', 'süß', '1.10', 'false', 'None']}
    params {parameter_name: 'amp' type: BOOLEAN
            when {parent: 'opt' values {string_value: 'adam'}}})");
  return ReadTable(text, "t.csv", spec, fit, renames);
}

// Each row as "LR UNITS OPT AMP: LOSS".
std::vector<std::string> Rows(const absl::StatusOr<Table>& table) {
  std::vector<std::string> rows;
  for (const Result& result : test::Unwrap(table).results) {
    std::string row;
    for (const char* name : {"lr", "units", "opt", "amp"}) {
      if (!result.params.contains(name)) continue;
      absl::StrAppend(&row, row.empty() ? "" : " ",
                      ValueText(result.params.at(name)));
    }
    rows.push_back(
        row + ": " +
        (result.state == v1::Trial::FAILED
             ? "failed"
             : FormatNumber(result.measurement.metrics().at("val_loss"))));
  }
  return rows;
}

TEST(TableTest, ReadsTheSameResultsHoweverTheyWereSaved) {
  const std::string plain =
      "lr,units,opt,amp,val_loss\n0.0001,1024,adam,true,0.935\n1.5,8,süß,,-"
      "1234.5\n";
  std::string wide = "\xFF\xFE";
  for (const char16_t c : std::u16string(u"lr\tunits\topt\tamp\tval_loss\r\n0."
                                         u"0001\t1024\tadam\tTRUE\t0.935\r\n"
                                         u"1.5\t8\tsüß\t\t-1234.5\r\n")) {
    wide += {static_cast<char>(c), '\0'};
  }
  for (const std::string& text : std::vector<std::string>{
           plain, wide, "\xEF\xBB\xBF" + plain + ",,,,\n\n",
           ("sep=;\rLR;Units;Opt;AMP;Val Loss;;\r"
            "1,00E-04;1.024;adam;WAHR;93,5%;;\r"
            "1,5;8;s\xFC\xDF;FALSCH;-1.234,5;;"),
           ("My sweep\nlr tuning, March\n\n,\"lr\", units "
            ",opt,amp,val-loss,note\n"
            ",1e-4,\"1,024\",Adam,1,0.935,\"a \"\"b\"\",\nc\"\n"
            ",1.500,8.0,süß,,\"(1,234.50)\"\n,,,,,0.5\n"),
           ("number,value,params_amp,params_lr,params_opt,params_units,state\n"
            "0,0.935,True,0.0001,adam,1 024,COMPLETE\n1,,,1,adam,1,RUNNING\n"
            "2,\u22121234.5,,1.5,süß,8,COMPLETE")}) {
    const auto table = Read(text);
    ASSERT_OK(table) << text;
    EXPECT_THAT(Rows(table), ElementsAre("0.0001 1024 adam true: 0.935",
                                         "1.5 8 süß: -1234.5"))
        << text;
  }
}

TEST(TableTest, KeepsFailuresAndRespeltCategoriesAndNamesSkippedRows) {
  const auto table = Read(
      "lr,units,opt,val_loss,status,duration,ms,who\n"
      "1,1,1.1,#DIV/0!,,0 days "
      "01:00:01.5,7,x\n1,2,FALSE,,failed\n1,3,None,#N/A\n"
      "1,4,None,2\n");
  EXPECT_THAT(Rows(table), ElementsAre("1 1 1.10: failed", "1 2 false: failed",
                                       "1 4 None: 2"));
  EXPECT_EQ(table->results[0].seconds, 3601.5);
  EXPECT_EQ(table->results[0].measurement.metrics().at("ms"), 7);
  EXPECT_THAT(
      table->warnings,
      ElementsAre("t.csv: these columns are left out: who",
                  "t.csv: skipped 1 row without a value of val_loss: line 4"));
}

TEST(TableTest, AnotherSpaceIsTakenOnlyLoosely) {
  const std::string text = "Rate,units,val_loss\n9,,1\n";
  EXPECT_THAT(Rows(Read(text, Fit::kLoose, {{"Rate", "lr"}})),
              ElementsAre("9: 1"));
  EXPECT_THAT(
      test::MessageOf(Read(text)),
      HasSubstr("t.csv:1: no column has lr, opt; the titles are Rate, units"));
}

TEST(TableTest, ErrorsNameTheLineAndTheCell) {
  const std::string header = "lr;units;opt;val_loss\n";
  const std::pair<std::string, const char*> cases[] = {
      {"", "it has no header"},
      {header, "no row has a result"},
      {"PK\x03\x04", "save it as CSV"},
      {header + "1;1;None;1.234",
       "t.csv:2: '1.234' under 'val_loss' may have a decimal"},
      {header + "\n01.05.2024;1;None;1",
       "t.csv:3: '01.05.2024' under 'lr' is not a"},
      {header + "3;1;None;1", "t.csv:2: lr cannot be '3'"},
      {header + "1;;None;1", "the parameter units has no value"},
      {header + "1;1;None;1;5", "it has 5 cells under 4 titles"},
      {header + "1;1;\"None;1\n1;1;None;1", "t.csv:2: a quote is not closed"},
      {"lr;lr;units;opt;val_loss", "columns 1 and 2 both stand for lr"}};
  for (const auto& [text, error] : cases) {
    EXPECT_THAT(test::MessageOf(Read(text)), HasSubstr(error)) << text;
  }
}

TEST(RepeatsTest, IntervalsHaveStudentsWidth) {
  // The quantiles for 1, 2 and 4 degrees of freedom are 12.706, 4.303
  // and 2.776.
  EXPECT_NEAR(MeanOf(std::vector{0.0, 2.0}).high(), 1 + 12.706, 1e-3);
  EXPECT_NEAR(MeanOf(std::vector{1.0, 2.0, 3.0}).low(),
              2 - 4.303 / std::sqrt(3), 1e-3);
  EXPECT_NEAR(
      DifferenceOf(std::vector{4.0, 5.0, 6.0}, std::vector{1.0, 2.0, 3.0})
          .high(),
      3 + 2.776 * std::sqrt(2.0 / 3), 1e-3);
  EXPECT_FALSE(MeanOf(std::vector{1.0}).has_low());
  EXPECT_EQ(MeanOf(std::vector{0.1, 0.1, 0.1}).low(), 0.1);
}

TEST(RepeatsTest, IntervalsCoverTheTruthNineteenTimesInTwenty) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  int means = 0;
  int differences = 0;
  for (int run = 0; run < 2000; ++run) {
    std::vector<double> a(6);
    std::vector<double> b(5);
    for (double& value : a) value = 1 + normal(random);
    for (double& value : b) value = 3 * normal(random);
    const auto covers = [](const v1::Estimate& e) {
      return e.low() < 1 && 1 < e.high();
    };
    means += covers(MeanOf(a)) ? 1 : 0;
    differences += covers(DifferenceOf(a, b)) ? 1 : 0;
  }
  EXPECT_NEAR(means, 1900, 30);
  EXPECT_NEAR(differences, 1905, 35);
}

}  // namespace
}  // namespace kriger::results
