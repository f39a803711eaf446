// Checks the search space.

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/numbers.h"
#include "study/parameter.h"
#include "study/validation_parts.h"

namespace kriger::validation {
namespace {

using Space = v1::HyperparameterSpec;
using Spec = v1::ParameterSpec;

constexpr int kMaxParameters = 1000;
constexpr int kMaxListedValues = 10000;
constexpr size_t kMaxNameBytes = 200;
// Sums and differences of numbers up to this size cannot overflow.
constexpr double kMaxMagnitude = 1e300;

bool IsRange(const Spec& spec) {
  return spec.type() == Spec::DOUBLE || spec.type() == Spec::INTEGER;
}

// The type that suits the keys that `spec` has, if one does.
std::optional<std::string> ImpliedType(const Spec& spec) {
  if (!spec.categorical_values().empty()) return "CATEGORICAL";
  if (!spec.discrete_values().empty()) return "DISCRETE";
  if (spec.has_min_value() && spec.has_max_value()) return "DOUBLE or INTEGER";
  return std::nullopt;
}

void ReportMissing(const Spec& spec, absl::string_view keys,
                   const Place& place) {
  const std::optional<std::string> implied = ImpliedType(spec);
  place.Error("type ", Spec::Type_Name(spec.type()), " needs ", keys,
              "; add what is missing",
              implied ? ", or change the type to " + *implied : "");
}

void CheckNumber(const Spec& spec, double number, const Place& place) {
  if (std::abs(number) > kMaxMagnitude) {
    place.Error(place.key(), " ", FormatNumber(number),
                " is too large to compute with; keep it between -1e300 and "
                "1e300");
  } else if (spec.type() != Spec::INTEGER || IsWhole(number)) {
    return;
  } else if (std::abs(number) > kMaxExactInteger) {
    place.Error(place.key(), " ", FormatNumber(number),
                " is beyond 2^53, where whole numbers are not exact; narrow "
                "the range");
  } else {
    place.Error(place.key(), " ", FormatNumber(number),
                " is not a whole number; round it, or change the type to "
                "DOUBLE");
  }
}

void CheckScale(const Spec& spec, double number, const Place& place) {
  if (number > 0 || (spec.scale_type() != Spec::UNIT_LOG_SCALE &&
                     spec.scale_type() != Spec::UNIT_REVERSE_LOG_SCALE)) {
    return;
  }
  place.Error(Spec::ScaleType_Name(spec.scale_type()),
              " needs values above 0, but ", place.key(),
              IsRange(spec) ? " is " : " has ", FormatNumber(number),
              "; raise it to a number such as ",
              spec.type() == Spec::INTEGER ? "1" : "1e-6",
              ", or use UNIT_LINEAR_SCALE");
}

void CheckValueCount(const Spec& spec, const Place& place) {
  if (spec.type() == Spec::DOUBLE && !spec.has_step()) return;
  const double step = spec.has_step() ? spec.step() : 1;
  const double reach =
      std::max(std::abs(spec.min_value()), std::abs(spec.max_value()));
  if ((spec.max_value() - spec.min_value()) / step >= kMaxExactInteger) {
    place.Key(spec.has_step() ? "step" : "maxValue")
        .Error(
            "the range has more than 2^53 values; narrow it, or take a larger "
            "step");
  } else if (reach / step > kMaxExactInteger) {
    place.Key("step").Error("step ", FormatNumber(step),
                            " is lost in rounding beside ", FormatNumber(reach),
                            "; take a larger step");
  }
}

void CheckRange(const Spec& spec, const Place& place) {
  const Place low = place.Key("minValue");
  const Place high = place.Key("maxValue");
  if (!spec.has_min_value() || !spec.has_max_value()) {
    ReportMissing(spec, "minValue and maxValue",
                  spec.has_min_value() ? high : low);
  }
  CheckNumber(spec, spec.min_value(), low);
  CheckNumber(spec, spec.max_value(), high);
  if (spec.has_min_value()) CheckScale(spec, spec.min_value(), low);
  if (spec.has_step()) {
    const Place step = place.Key("step");
    if (spec.step() <= 0) {
      step.Error("step cannot be ", FormatNumber(spec.step()),
                 "; make it more than 0, or leave it out");
    }
    CheckNumber(spec, spec.step(), step);
  }
  if (!low.ok() || !high.ok()) return;
  if (spec.min_value() > spec.max_value()) {
    low.Error("minValue ", FormatNumber(spec.min_value()),
              " is above maxValue ", FormatNumber(spec.max_value()),
              "; swap them");
  } else if (place.Key("step").ok()) {
    CheckValueCount(spec, place);
  }
}

void CheckList(const Spec& spec, const std::vector<std::string>& values,
               const Place& place) {
  if (values.empty()) ReportMissing(spec, place.key(), place);
  if (std::cmp_greater(values.size(), kMaxListedValues)) {
    place.Error(place.key(), " has ", values.size(), " values; list at most ",
                kMaxListedValues, ", or use a range");
  }
  std::set<std::string> seen;
  int index = 0;
  for (const std::string& value : values) {
    if (!seen.insert(value).second) {
      place.Item(index).Error(place.key(), " has ", Quoted(value),
                              " twice; remove one");
    }
    ++index;
  }
}

void CheckDiscrete(Spec& spec, const Place& place) {
  std::vector<std::string> texts;
  for (int index = 0; index < spec.discrete_values_size(); ++index) {
    const double value = spec.discrete_values(index);
    CheckNumber(spec, value, place.Item(index));
    CheckScale(spec, value, place.Item(index));
    texts.push_back(FormatNumber(value));
  }
  CheckList(spec, texts, place);
  auto& values = *spec.mutable_discrete_values();
  if (place.ok()) std::sort(values.begin(), values.end());
}

// AI Platform ignores the keys of other types, so real files have them.
void DropForeignKeys(Spec& spec, const Place& place) {
  const bool is_numeric = IsRange(spec) || spec.type() == Spec::DISCRETE;
  const std::pair<int, bool> applies[] = {
      {Spec::kMinValueFieldNumber, IsRange(spec)},
      {Spec::kMaxValueFieldNumber, IsRange(spec)},
      {Spec::kStepFieldNumber, IsRange(spec)},
      {Spec::kCategoricalValuesFieldNumber, spec.type() == Spec::CATEGORICAL},
      {Spec::kDiscreteValuesFieldNumber, spec.type() == Spec::DISCRETE},
      {Spec::kScaleTypeFieldNumber, is_numeric}};
  const auto& reflection = *Spec::GetReflection();
  for (const auto& [number, is_used] : applies) {
    const auto* field = Spec::descriptor()->FindFieldByNumber(number);
    const bool is_set = field->is_repeated()
                            ? reflection.FieldSize(spec, field) > 0
                            : reflection.HasField(spec, field);
    if (is_used || !is_set) continue;
    place.Key(KeyOf(*field))
        .Warn(KeyOf(*field), " has no effect on type ",
              Spec::Type_Name(spec.type()), "; remove it");
    reflection.ClearField(&spec, field);
  }
}

// Whether the parameter's own values are valid.
bool CheckDomain(Spec& spec, const Place& place) {
  if (IsRange(spec)) {
    CheckRange(spec, place);
  } else if (spec.type() == Spec::DISCRETE) {
    CheckDiscrete(spec, place.Key("discreteValues"));
  } else if (spec.type() == Spec::CATEGORICAL) {
    const auto& values = spec.categorical_values();
    CheckList(spec, {values.begin(), values.end()},
              place.Key("categoricalValues"));
  } else if (spec.type() != Spec::BOOLEAN) {
    place.Key("type").Error(
        "type is missing; set it to ",
        ImpliedType(spec).value_or(
            "DOUBLE, INTEGER, DISCRETE, CATEGORICAL or BOOLEAN"));
  }
  if (!place.ok()) return false;
  DropForeignKeys(spec, place);
  return true;
}

// What shows only once the values are laid out on their scale.
void CheckLayout(const Parameter& parameter, const Space& space,
                 const Place& place) {
  const Spec& spec = parameter.spec();
  const double last = parameter.FromUnit(1);
  if (!std::isfinite(parameter.ToUnit(last))) {
    place.Key("scaleType")
        .Error(
            "the values are too close together for this scale; widen the "
            "range, or use UNIT_LINEAR_SCALE");
  }
  if (spec.has_step() && spec.max_value() - last > 1e-9 * spec.step()) {
    place.Key("maxValue")
        .Warn("maxValue ", FormatNumber(spec.max_value()),
              " cannot be reached from ", FormatNumber(spec.min_value()),
              " in steps of ", FormatNumber(spec.step()),
              "; the last value is ", FormatNumber(last));
  }
  if (space.algorithm() == Space::GRID_SEARCH &&
      parameter.kind() == Parameter::Kind::kContinuous) {
    place.Key("step").Error(
        "GRID_SEARCH cannot list every value of a DOUBLE; give it a step, "
        "make it DISCRETE, or use another algorithm");
  }
}

// Gives `value` the type of `parameter`, if it is one of its values.
void Conform(const Parameter& parameter, v1::ParameterValue& value,
             const Place& place, absl::string_view key) {
  const absl::StatusOr<double> coordinate = parameter.Encode(value);
  if (coordinate.ok()) {
    value = parameter.Decode(*coordinate);
  } else {
    place.Error(coordinate.status().message(), "; change ", key);
  }
}

class Checker {
 public:
  Checker(Space& space, const Place& place) : space_(space), place_(place) {}

  void Run() {
    for (int index = 0; index < space_.params_size(); ++index) CheckOne(index);
    for (int index = 0; index < space_.params_size(); ++index) {
      if (space_.params(index).has_when()) CheckCondition(index);
    }
  }

 private:
  Place PlaceOf(int index) const {
    return place_.Item(index).OfParameter(
        space_.params(index).parameter_name());
  }

  void CheckOne(int index) {
    Spec& spec = *space_.mutable_params(index);
    const Place place = PlaceOf(index);
    if (CheckDomain(spec, place)) {
      const Parameter& parameter = valid_.emplace(index, spec).first->second;
      CheckLayout(parameter, space_, place);
      if (spec.has_default_value()) {
        Conform(parameter, *spec.mutable_default_value(),
                place.Key("defaultValue"), "defaultValue");
      }
    }
    const std::string& name = spec.parameter_name();
    const Place name_place = place_.Item(index).Key("parameterName");
    if (name.empty()) {
      name_place.Error("a parameter has no name; add parameterName");
      return;
    }
    CheckParameterName(name, name_place);
    if (const auto [first, is_new] = indices_.emplace(name, index); !is_new) {
      name_place.Error("items ", first->second + 1, " and ", index + 1,
                       " of params are both named ", Quoted(name),
                       "; rename or remove one");
    }
  }

  // The index of the parameter that `index` depends on, or -1.
  int ParentOf(int index) const {
    const auto found = indices_.find(space_.params(index).when().parent());
    return found == indices_.end() ? -1 : found->second;
  }

  void CheckCycle(int index, const Place& place) const {
    std::vector<absl::string_view> chain = {
        space_.params(index).parameter_name()};
    for (int at = ParentOf(index);
         at >= index && std::ssize(chain) <= space_.params_size();
         at = ParentOf(at)) {
      chain.emplace_back(space_.params(at).parameter_name());
      if (at != index) continue;
      // `at >= index` reports each cycle once, at its first parameter.
      place.Error("the conditions form a cycle, ", absl::StrJoin(chain, " -> "),
                  "; remove one `when`");
      return;
    }
  }

  void CheckCondition(int index) {
    Spec::Condition& when = *space_.mutable_params(index)->mutable_when();
    const Place parent_place = PlaceOf(index).Key("when").Key("parent");
    const Place values_place = PlaceOf(index).Key("when").Key("values");
    if (when.values().empty()) {
      values_place.Error(
          "`when` has no values; list those of the parent for which this "
          "parameter exists");
    }
    if (when.parent().empty()) {
      parent_place.Error(
          "`when` has no parent; name the parameter that this one depends on");
    } else if (ParentOf(index) < 0) {
      parent_place.Error("its parent ", Quoted(when.parent()),
                         " is not a parameter; ",
                         Suggest(when.parent(), SortedKeys(indices_)));
    }
    CheckCycle(index, parent_place);
    const auto parent = valid_.find(ParentOf(index));
    if (parent == valid_.end() || !parent_place.ok()) return;
    if (parent->second.kind() == Parameter::Kind::kContinuous) {
      parent_place.Error("its parent ", Quoted(when.parent()),
                         " is continuous, so it would never have a listed "
                         "value; give the parent a step, or make it DISCRETE");
      return;
    }
    for (int item = 0; item < when.values_size(); ++item) {
      Conform(parent->second, *when.mutable_values(item),
              values_place.Item(item), "when.values");
    }
  }

  Space& space_;
  const Place& place_;
  std::map<std::string, int> indices_;
  // By index, the parameters whose own values are valid.
  std::map<int, Parameter> valid_;
};

}  // namespace

void CheckParameterName(absl::string_view name, const Place& place) {
  const std::string subject = "the parameter name " + Quoted(name);
  if (name.empty() || name.size() > kMaxNameBytes) {
    place.Error(subject, " has ", name.size(), " bytes; use 1 to ",
                kMaxNameBytes);
  } else if (name.front() == '-') {
    place.Error(subject,
                " starts with a dash; remove it, since Kriger adds the dashes "
                "of a flag");
  } else if (HasControlCharacter(name) ||
             name.find_first_of(" ={}") != absl::string_view::npos) {
    place.Error(subject,
                " cannot be a flag; remove its spaces, control characters, "
                "braces and equals signs");
  } else if (name == "trial.dir" || name == "trial.id" ||
             name == "trial.seed") {
    place.Error(subject, " is taken by a placeholder; choose another");
  }
}

void CheckParameters(Space& space, const Place& place) {
  if (space.params_size() > kMaxParameters) {
    place.Error("params has ", space.params_size(),
                " parameters; tune at most ", kMaxParameters);
    return;
  }
  Checker(space, place).Run();
}

}  // namespace kriger::validation
