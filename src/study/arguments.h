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

// `params` as command-line arguments in `style`, by OrderedNames.
std::vector<std::string> FormatArguments(const v1::HyperparameterSpec& space,
                                         const ParamMap& params,
                                         v1::JobSpec::ArgStyle style);

}  // namespace kriger

#endif  // KRIGER_STUDY_ARGUMENTS_H_
