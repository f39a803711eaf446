// Holds the findings of `kriger explain` against known truths.
//
// Usage: insight SEEDS [PART]...
// Exits with 1 if a target is missed.

#include <algorithm>
#include <cstdio>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "simulation.h"

int main(int argc, char** argv) {
  namespace benchmarks = kriger::benchmarks;
  const std::vector<std::pair<std::string_view, bool (*)(int)>> parts = {
      {"importance", benchmarks::MeasureImportance},
      {"alarms", benchmarks::MeasureAlarms},
      {"noise", benchmarks::MeasureNoise},
      {"outlook", benchmarks::MeasureOutlook}};
  const std::vector<std::string_view> chosen(argv + std::min(argc, 2),
                                             argv + argc);
  int seeds = 0;
  const auto is_known = [&](std::string_view name) {
    return std::ranges::any_of(parts,
                               [&](auto part) { return part.first == name; });
  };
  if (argc < 2 || !absl::SimpleAtoi(argv[1], &seeds) || seeds < 1 ||
      !std::ranges::all_of(chosen, is_known)) {
    std::fprintf(
        stderr,
        "usage: insight SEEDS [importance | alarms | noise | outlook]...\n");
    return 2;
  }
  bool is_met = true;
  for (const auto& [name, measure] : parts) {
    if (!chosen.empty() && std::ranges::count(chosen, name) == 0) continue;
    is_met = measure(seeds) && is_met;
    std::printf("\n");
  }
  return is_met ? 0 : 1;
}
