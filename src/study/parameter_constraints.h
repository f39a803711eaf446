#ifndef KRIGER_STUDY_PARAMETER_CONSTRAINTS_H_
#define KRIGER_STUDY_PARAMETER_CONSTRAINTS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "study/constraints/expression.h"
#include "study/search_space.h"

namespace kriger {

// A study's parameterConstraints, ready to be evaluated.
class ParameterConstraints {
 public:
  struct Constraint {
    std::string text;
    constraints::Term condition;
    // The parameters that it names, and those on which their existence depends.
    std::vector<int> parameters;
    // How many terms it has, which is about what it costs to evaluate.
    int size = 0;
  };

  // `spec` is valid, and `space` has its parameters.
  ParameterConstraints(const v1::HyperparameterSpec& spec,
                       const SearchSpace& space);

  const std::vector<Constraint>& all() const { return all_; }

  // The sum over the constraints.
  double Violation(const Point& point) const;

 private:
  std::vector<Constraint> all_;
};

// INVALID_ARGUMENT names the first constraint that a trial at `point` breaks.
absl::Status CheckAllowed(const SearchSpace& space, const Point& point);

}  // namespace kriger

#endif  // KRIGER_STUDY_PARAMETER_CONSTRAINTS_H_
