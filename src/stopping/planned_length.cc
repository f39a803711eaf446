#include "stopping/planned_length.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace kriger::stopping {
namespace {

// A trial may be this much longer than any before it, and still be compared.
constexpr double kLongerBy = 1.25;

}  // namespace

void PlannedLength::AddFinished(const ParamMap& params, const Place& end) {
  std::set<std::string> names;
  for (const auto& [name, value] : params) {
    const double number = AsNumber(value).value_or(-1);
    if ((number != end.step && number != end.reports) ||
        (names_ && !names_->contains(name))) {
      continue;
    }
    names.insert(name);
    longest_ = std::max(longest_, number);
  }
  names_ = std::move(names);
}

std::optional<std::string> PlannedLength::ReasonToSpare(
    const ParamMap& params, const Place& here) const {
  if (!names_ || names_->empty()) return std::nullopt;
  const std::string& name = *names_->begin();
  const auto found = params.find(name);
  if (found == params.end()) return std::nullopt;
  const double planned = AsNumber(found->second).value_or(0);
  const std::string start = absl::StrCat("with ", name, "=", planned, ", ");
  if (planned == here.step || planned == here.reports) {
    return start + "this may be its last step";
  }
  if (planned > kLongerBy * longest_) {
    return start + "it is longer than any trial that has finished";
  }
  return std::nullopt;
}

}  // namespace kriger::stopping
