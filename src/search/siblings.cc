#include "search/siblings.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

namespace kriger::search {
namespace {

// The model keeps a number for each value and trial, and among more values than
// this two siblings seldom take the same one.
constexpr int kMostValues = 256;

}  // namespace

std::vector<gp::Siblings> FindSiblings(const Encoding& encoding) {
  std::map<std::vector<std::string>, gp::Siblings> by_values;
  for (const int index : encoding.varying()) {
    const v1::ParameterSpec& spec = encoding.space().parameters()[index].spec();
    if (spec.type() != v1::ParameterSpec::CATEGORICAL) continue;
    const auto& listed = spec.categorical_values();
    if (listed.size() > kMostValues) continue;
    std::vector<std::string> sorted(listed.begin(), listed.end());
    std::ranges::sort(sorted);
    gp::Siblings::Member member{.column = encoding.ColumnOf(index)};
    for (const std::string& value : listed) {
      member.value_of.push_back(static_cast<int>(
          std::ranges::lower_bound(sorted, value) - sorted.begin()));
    }
    gp::Siblings& group = by_values[sorted];
    group.values = listed.size();
    group.members.push_back(std::move(member));
  }
  std::vector<gp::Siblings> groups;
  for (auto& [values, group] : by_values) {
    if (group.members.size() > 1) groups.push_back(std::move(group));
  }
  return groups;
}

}  // namespace kriger::search
