// Checks the names under which a job gets its parameters.

#include <algorithm>
#include <map>
#include <set>

#include "study/arguments.h"
#include "study/validation_parts.h"
#include "study/values.h"

namespace kriger::validation {
namespace {

using Spec = v1::ParameterSpec;
// For each ancestor of a parameter, the values at which that one exists.
using Conditions = std::map<std::string, std::set<std::string>>;

// A parameter as the job sees it. A fixed one has no conditions.
struct Passed {
  std::string name;
  std::string passed_name;
  Conditions conditions;
};

Conditions ConditionsOf(const Spec* spec,
                        const std::map<std::string, const Spec*>& by_name) {
  Conditions conditions;
  for (; spec->has_when(); spec = by_name.at(spec->when().parent())) {
    for (const v1::ParameterValue& value : spec->when().values()) {
      conditions[spec->when().parent()].insert(ValueText(value));
    }
  }
  return conditions;
}

bool ExcludeEachOther(const Conditions& a, const Conditions& b) {
  return std::ranges::any_of(a, [&](const auto& condition) {
    const auto other = b.find(condition.first);
    return other != b.end() &&
           std::ranges::none_of(condition.second, [&](const auto& value) {
             return other->second.contains(value);
           });
  });
}

class NameChecker {
 public:
  explicit NameChecker(bool as_variables) : as_variables_(as_variables) {}

  void Add(Passed passed, const Place& place) {
    std::vector<Passed>& rivals =
        by_key_[as_variables_ ? VariableName(passed.passed_name)
                              : passed.passed_name];
    for (const Passed& rival : rivals) {
      if (ExcludeEachOther(passed.conditions, rival.conditions)) continue;
      const bool is_same = rival.passed_name == passed.passed_name;
      place.Error("the parameters ", Quoted(rival.name), " and ",
                  Quoted(passed.name), " would both be passed as ",
                  is_same ? Quoted(passed.passed_name)
                          : "PAI_HPS_" + VariableName(passed.passed_name),
                  "; rename one, or give them conditions that exclude each "
                  "other");
      return;
    }
    rivals.push_back(std::move(passed));
  }

 private:
  const bool as_variables_;
  std::map<std::string, std::vector<Passed>> by_key_;
};

}  // namespace

void CheckPassedNames(v1::StudyConfig& config, const Place& root) {
  const Place params = root.Key("hyperparameters").Key("params");
  const Place fixed = root.Key("job").Key("fixedParams");
  auto& specs = *config.mutable_hyperparameters()->mutable_params();
  std::map<std::string, const Spec*> by_name;
  for (int index = 0; index < specs.size(); ++index) {
    Spec& spec = specs[index];
    by_name[spec.parameter_name()] = &spec;
    if (spec.passed_as() == spec.parameter_name()) spec.clear_passed_as();
    if (spec.passed_as().empty()) continue;
    CheckParameterName(spec.passed_as(), params.Item(index).Key("passedAs"));
  }
  // Only then do the conditions form a tree.
  if (!params.ok() || !fixed.ok()) return;
  NameChecker checker(/*as_variables=*/config.job().convention() == "pai");
  for (int index = 0; index < specs.size(); ++index) {
    const Spec& spec = specs[index];
    checker.Add(
        {spec.parameter_name(), PassedName(spec), ConditionsOf(&spec, by_name)},
        params.Item(index).Key("passedAs"));
  }
  for (const std::string& name : SortedKeys(config.job().fixed_params())) {
    checker.Add({name, name, {}}, fixed.Key(name));
  }
}

}  // namespace kriger::validation
