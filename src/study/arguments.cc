#include "study/arguments.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/numbers.h"
#include "base/text.h"

namespace kriger {
namespace {

// Hydra has a grammar of its own, in which 64,16 would be a sweep and 1 an int.
std::string HydraText(const v1::ParameterValue& value) {
  if (value.has_double_value()) return ValueJson(value);
  std::string text = ValueText(value);
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("_-+./:@%", c);
  };
  if (!value.has_string_value() ||
      (!text.empty() && std::ranges::all_of(text, is_plain))) {
    return text;
  }
  // Backslashes are literal there, except before a quote.
  std::string quoted = "'";
  size_t backslashes = 0;
  for (const char c : text) {
    if (c == '\'') quoted.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    quoted += c;
  }
  return quoted.append(backslashes, '\\') + "'";
}

void AppendArgument(const std::string& name, const v1::ParameterValue& value,
                    v1::JobSpec::ArgStyle style,
                    std::vector<std::string>& arguments) {
  const std::string flag = "--" + name;
  if (style == v1::JobSpec::HYDRA) {
    arguments.push_back(absl::StrCat(name, "=", HydraText(value)));
  } else if (value.has_bool_value()) {
    if (value.bool_value()) arguments.push_back(flag);
  } else if (style == v1::JobSpec::SPACE) {
    arguments.push_back(flag);
    // argparse takes -1e-05 for a flag, but -0.00001 for a number.
    arguments.push_back(value.double_value() < 0
                            ? FormatFixed(value.double_value())
                            : ValueText(value));
  } else {
    arguments.push_back(absl::StrCat(flag, "=", ValueText(value)));
  }
}

}  // namespace

std::vector<std::string> OrderedNames(const v1::HyperparameterSpec& space,
                                      const ParamMap& params) {
  std::set<std::string> others;
  for (const auto& [name, value] : params) others.insert(name);
  std::vector<std::string> names;
  for (const v1::ParameterSpec& spec : space.params()) {
    if (others.erase(spec.parameter_name()) > 0) {
      names.push_back(spec.parameter_name());
    }
  }
  names.insert(names.end(), others.begin(), others.end());
  return names;
}

const std::string& PassedName(const v1::ParameterSpec& spec) {
  return spec.passed_as().empty() ? spec.parameter_name() : spec.passed_as();
}

std::string VariableName(const std::string& name) {
  std::string variable;
  for (const char c : name) {
    if (IsContinuation(c)) continue;
    variable += absl::ascii_isalnum(c) ? absl::ascii_toupper(c) : '_';
  }
  return variable;
}

std::vector<std::string> FormatArguments(const v1::HyperparameterSpec& space,
                                         const ParamMap& params,
                                         v1::JobSpec::ArgStyle style) {
  std::vector<std::string> arguments;
  if (style == v1::JobSpec::NONE) return arguments;
  for (const std::string& name : OrderedNames(space, params)) {
    const auto spec = std::ranges::find(space.params(), name,
                                        &v1::ParameterSpec::parameter_name);
    AppendArgument(spec == space.params().end() ? name : PassedName(*spec),
                   params.at(name), style, arguments);
  }
  return arguments;
}

}  // namespace kriger
