#include "search/siblings.h"

#include <array>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "search/harness.h"

namespace kriger::search {
namespace {

std::string Category(const std::string& name, const std::string& values,
                     const std::string& more = "") {
  return Param(name, absl::StrCat("type: CATEGORICAL categorical_values: [",
                                  values, "] ", more));
}

std::vector<gp::Siblings> SiblingsOf(const std::string& params) {
  const Harness study(params);
  return FindSiblings(Encoding(study.space()));
}

// Eight categories of five values. Without `shared`, no two have a name in
// common.
std::string Layers(bool shared) {
  std::string params;
  for (int layer = 0; layer < 8; ++layer) {
    std::string values;
    for (const char* op : {"a", "b", "c", "d", "e"}) {
      absl::StrAppend(&values, values.empty() ? "'" : ", '", op,
                      shared ? 0 : layer, "'");
    }
    params += Category(absl::StrCat("op", layer), values);
  }
  return params;
}

// At most 0. Each layer's best value is `shift` after the previous layer's.
Function Costs(int shift) {
  return [shift](const Point& ops) {
    constexpr std::array kCosts = {2.0, 3.0, 1.5, 0.0, 1.0};
    double score = 0;
    for (size_t layer = 0; layer < ops.size(); ++layer) {
      const auto op = static_cast<size_t>(ops[layer]);
      score -= kCosts[(op + shift * layer) % kCosts.size()];
    }
    return score;
  };
}

TEST(SiblingsTest, AreCategoriesWithTheSameValuesInAnyOrder) {
  const std::vector<gp::Siblings> expected = {
      {.members = {{1, {2, 0, 1}}, {3, {0, 2, 1}}}, .values = 3}};
  EXPECT_EQ(
      SiblingsOf(Category("first", "'tanh', 'gelu', 'relu'") +
                 Category("fewer", "'tanh', 'gelu'") + Integer("depth", 1, 2) +
                 Category("second", "'gelu', 'tanh', 'relu'",
                          "when { parent: 'depth' values { int_value: 2 } }")),
      expected);
}

TEST(SiblingsTest, FlagsConstantsAndLongListsAreNone) {
  std::string many = "'0'";
  for (int i = 1; i <= 256; ++i) absl::StrAppend(&many, ", '", i, "'");
  EXPECT_TRUE(SiblingsOf(Param("a", "type: BOOLEAN") +
                         Param("b", "type: BOOLEAN") + Category("c", "'x'") +
                         Category("d", "'x'") + Category("e", many) +
                         Category("f", many))
                  .empty());
}

TEST(SiblingsTest, WhatOneLayerTeachesSpeedsUpTheOthers) {
  // Many seeds, since the CPU paths round differently and so drift apart.
  const auto mean_regret = [](bool shared) {
    constexpr int kSeeds = 100;
    double sum = 0;
    for (int seed = 1; seed <= kSeeds; ++seed) {
      Harness study(Layers(shared), seed);
      study.Run(16, Costs(0));
      sum -= study.BestScore();
    }
    return sum / kSeeds;
  };
  EXPECT_LT(mean_regret(true), 0.25 * mean_regret(false));
}

TEST(SiblingsTest, LayersThatDisagreeStillFindTheirOwnBestValues) {
  EXPECT_EQ(MedianBest(Layers(/*shared=*/true), 70, Costs(1)), 0);
}

TEST(SiblingsTest, RestartsChangeNoBitAfterAnEditAndWithAPast) {
  const std::string before =
      Layers(/*shared=*/true) + Category("x", "'p', 'q'");
  // This gains a second group of siblings.
  const std::string after = before + Category("y", "'q', 'p'");
  const Function score = [](const Point& point) {
    return Costs(0)(Point(point.begin(), point.begin() + 8));
  };
  Harness past(after, 5);
  past.Run(20, score);
  Harness steady(before);
  Harness restarted(before);
  for (Harness* study : {&steady, &restarted}) {
    study->Run(10, score);
    study->Edit(after);
    study->SetPast({past.AsPast()});
  }
  for (int step = 0; step < 20; ++step) {
    restarted.Restart(restarted.searcher().SaveState());
    steady.Run(1, score);
    restarted.Run(1, score);
  }
  EXPECT_EQ(Spell(steady.Points()), Spell(restarted.Points()));
}

}  // namespace
}  // namespace kriger::search
