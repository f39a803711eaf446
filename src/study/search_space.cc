#include "study/search_space.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "study/parameter_constraints.h"

namespace kriger {
namespace {

// The coordinate of any value, or NaN for one that has no place on the scale.
double LooseCoordinate(const Parameter& parameter,
                       const v1::ParameterValue& value) {
  if (const auto exact = parameter.Encode(value); exact.ok()) return *exact;
  if (parameter.spec().type() == v1::ParameterSpec::CATEGORICAL) {
    // Any hash would do that is the same in every process.
    uint32_t hash = 0;
    for (const unsigned char byte : ValueText(value)) hash = 31 * hash + byte;
    return static_cast<double>(parameter.size() + hash % 65521);
  }
  const std::optional<double> number = AsNumber(value);
  const bool has_place = parameter.kind() != Parameter::Kind::kCategorical &&
                         number && std::isfinite(*number) &&
                         std::isfinite(parameter.ToUnit(*number));
  return has_place ? *number : kInactive;
}

}  // namespace

SearchSpace::SearchSpace(const v1::HyperparameterSpec& spec)
    : parameters_(spec.params().begin(), spec.params().end()),
      conditions_(parameters_.size()) {
  for (int index = 0; index < dimensions(); ++index) {
    if (!spec.params(index).has_when()) {
      parents_first_.push_back(index);
      continue;
    }
    const auto& when = spec.params(index).when();
    const auto parent =
        std::ranges::find(parameters_, when.parent(), &Parameter::name);
    Condition& condition = conditions_[index];
    condition.parent = static_cast<int>(parent - parameters_.begin());
    for (const v1::ParameterValue& value : when.values()) {
      condition.coordinates.push_back(
          parent->Encode(value).value_or(kInactive));
    }
  }
  for (size_t next = 0; next < parents_first_.size(); ++next) {
    for (int index = 0; index < dimensions(); ++index) {
      if (ParentOf(index) == parents_first_[next]) {
        parents_first_.push_back(index);
      }
    }
  }
  if (!spec.parameter_constraints().empty()) {
    constraints_ = std::make_shared<ParameterConstraints>(spec, *this);
  }
}

double SearchSpace::Violation(const Point& point) const {
  return is_constrained() ? constraints_->Violation(point) : 0;
}

bool SearchSpace::IsActive(int index, const Point& point) const {
  const auto& [parent, coordinates] = conditions_[index];
  return parent < 0 ||
         std::ranges::find(coordinates, point[parent]) != coordinates.end();
}

void SearchSpace::SettleChildren(Point& point,
                                 absl::FunctionRef<double()> draw) const {
  for (const int index : parents_first_) {
    if (!IsActive(index, point)) {
      point[index] = kInactive;
    } else if (std::isnan(point[index])) {
      point[index] = parameters_[index].FromUnit(draw());
    }
  }
}

Point SearchSpace::FromUnits(const std::vector<double>& units) const {
  Point point(parameters_.size(), kInactive);
  for (const int index : parents_first_) {
    if (IsActive(index, point)) {
      point[index] = parameters_[index].FromUnit(units[index]);
    }
  }
  return point;
}

absl::StatusOr<Point> SearchSpace::Encode(const ParamMap& params,
                                          Missing missing) const {
  Point point(parameters_.size(), kInactive);
  size_t used = 0;
  for (const int index : parents_first_) {
    const Parameter& parameter = parameters_[index];
    const auto given = params.find(parameter.name());
    if (!IsActive(index, point)) {
      if (given == params.end()) continue;
      return absl::InvalidArgumentError(
          absl::StrCat(parameter.name(), " does not exist at this value of ",
                       parameter.spec().when().parent(), ": leave it out"));
    }
    if (given != params.end()) {
      ASSIGN_OR_RETURN(point[index], parameter.Encode(given->second));
      ++used;
    } else if (missing == Missing::kFill) {
      point[index] =
          parameter.DefaultCoordinate().value_or(parameter.FromUnit(0.5));
    } else {
      // A misspelt name is the likelier cause, and the more useful message.
      RETURN_IF_ERROR(CheckNames(params));
      return absl::InvalidArgumentError(
          absl::StrCat("the parameter ", parameter.name(), " has no value"));
    }
  }
  if (used < params.size()) RETURN_IF_ERROR(CheckNames(params));
  return point;
}

Point SearchSpace::EncodeLoosely(const ParamMap& params) const {
  Point point(parameters_.size(), kInactive);
  for (const int index : parents_first_) {
    if (!IsActive(index, point)) continue;
    const Parameter& parameter = parameters_[index];
    const auto given = params.find(parameter.name());
    point[index] = given != params.end()
                       ? LooseCoordinate(parameter, given->second)
                       : parameter.DefaultCoordinate().value_or(kInactive);
  }
  return point;
}

absl::Status SearchSpace::CheckNames(const ParamMap& params) const {
  std::vector<std::string> names;
  names.reserve(parameters_.size());
  for (const Parameter& parameter : parameters_) {
    names.push_back(parameter.name());
  }
  for (const auto& [name, value] : params) {
    if (std::ranges::find(names, name) != names.end()) continue;
    const auto match = ClosestMatch(name, names);
    return absl::InvalidArgumentError(absl::StrCat(
        "the study has no parameter '", Abbreviate(name, 80), "'; ",
        match ? absl::StrCat("did you mean ", *match, "?")
              : "it has " + Abbreviate(absl::StrJoin(names, ", "), 300)));
  }
  return absl::OkStatus();
}

ParamMap SearchSpace::Decode(const Point& point) const {
  ParamMap params;
  for (int index = 0; index < dimensions(); ++index) {
    if (std::isnan(point[index])) continue;
    params[parameters_[index].name()] = parameters_[index].Decode(point[index]);
  }
  return params;
}

double SearchSpace::CountPoints() const {
  double count = 1;
  for (int index = 0; index < dimensions(); ++index) {
    if (ParentOf(index) < 0) count *= CountBelow(index);
  }
  return count;
}

double SearchSpace::CountBelow(int index) const {
  const Parameter& parameter = parameters_[index];
  if (parameter.size() == 0) return std::numeric_limits<double>::infinity();
  // Each value counts once, unless it has children that multiply it.
  std::map<double, double> with_children;
  for (int child = 0; child < dimensions(); ++child) {
    if (ParentOf(child) != index) continue;
    const double below = CountBelow(child);
    const auto& listed = conditions_[child].coordinates;
    for (const double value : std::set<double>(listed.begin(), listed.end())) {
      with_children.try_emplace(value, 1).first->second *= below;
    }
  }
  auto count = static_cast<double>(parameter.size());
  for (const auto& [value, combinations] : with_children) {
    count += combinations - 1;
  }
  return count;
}

}  // namespace kriger
