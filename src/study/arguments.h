#ifndef KRIGER_STUDY_ARGUMENTS_H_
#define KRIGER_STUDY_ARGUMENTS_H_

#include <string>
#include <vector>

#include "kriger/v1/config.pb.h"
#include "study/values.h"

namespace kriger {

// The names in `params`: those of the search space in its order, then the
// others alphabetically.
std::vector<std::string> OrderedNames(const v1::HyperparameterSpec& space,
                                      const ParamMap& params);

// The name under which a job gets the parameter.
const std::string& PassedName(const v1::ParameterSpec& spec);

// `name` as the end of a variable's name: in upper case, and with an underscore
// for each character that is no ASCII letter or digit.
std::string VariableName(const std::string& name);

// `params` as command-line arguments in `style`, by OrderedNames and under
// their passed names.
std::vector<std::string> FormatArguments(const v1::HyperparameterSpec& space,
                                         const ParamMap& params,
                                         v1::JobSpec::ArgStyle style);

}  // namespace kriger

#endif  // KRIGER_STUDY_ARGUMENTS_H_
