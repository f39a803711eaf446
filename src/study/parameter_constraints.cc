#include "study/parameter_constraints.h"

#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace kriger {
namespace {

// Gives the number of terms.
int CollectParameters(const constraints::Term& term, const SearchSpace& space,
                      std::set<int>& indices) {
  for (int index = term.parameter; index >= 0; index = space.ParentOf(index)) {
    indices.insert(index);
  }
  int size = 1;
  for (const constraints::Term& operand : term.operands) {
    size += CollectParameters(operand, space, indices);
  }
  return size;
}

}  // namespace

ParameterConstraints::ParameterConstraints(const v1::HyperparameterSpec& spec,
                                           const SearchSpace& space) {
  for (const std::string& text : spec.parameter_constraints()) {
    // Validation has read it already. Were that not so, nothing is allowed.
    constraints::Term condition = constraints::Parse(text, space.parameters())
                                      .value_or(constraints::Term());
    std::set<int> indices;
    const int size = CollectParameters(condition, space, indices);
    all_.push_back(
        {text, std::move(condition), {indices.begin(), indices.end()}, size});
  }
}

double ParameterConstraints::Violation(const Point& point) const {
  double sum = 0;
  for (const Constraint& constraint : all_) {
    sum += constraints::Violation(constraint.condition, point);
  }
  return sum;
}

absl::Status CheckAllowed(const SearchSpace& space, const Point& point) {
  if (!space.is_constrained()) return absl::OkStatus();
  for (const auto& constraint : space.constraints()->all()) {
    if (constraints::Violation(constraint.condition, point) == 0) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("the parameters break the constraint `",
                     Abbreviate(constraint.text, 200), "`"));
  }
  return absl::OkStatus();
}

}  // namespace kriger
