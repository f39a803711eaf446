// A condition on a study's parameters, such as `hidden % heads == 0`. It is a
// tree of numbers and operators, and can name nothing but parameters.

#ifndef KRIGER_STUDY_CONSTRAINTS_EXPRESSION_H_
#define KRIGER_STUDY_CONSTRAINTS_EXPRESSION_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "study/parameter.h"

namespace kriger::constraints {

struct Term {
  enum class Kind {
    // Numbers.
    kNumber,
    // The parameter's coordinate, or with a `table` the item that it indexes.
    kParameter,
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kFloorDivide,
    kModulo,
    kPower,
    kMinimum,
    kMaximum,
    kFunction,
    // Conditions, which count as 0 and 1 where a number is wanted.
    kLess,
    kAtMost,
    kEqual,
    // Equality of things that are no nearer for having near numbers.
    kSame,
    kActive,
    kNot,
    kAnd,
    kOr,
    // The second operand if the first holds, and otherwise the third.
    kChoose,
  };

  Kind kind = Kind::kNumber;
  std::vector<Term> operands = {};
  double number = 0;
  int parameter = -1;
  std::vector<double> table = {};
  double (*function)(double) = nullptr;
};

// INVALID_ARGUMENT says "cause; mend" for text that is no condition on these
// parameters.
absl::StatusOr<Term> Parse(absl::string_view text,
                           const std::vector<Parameter>& parameters);

// 0 if the condition holds at these coordinates, and otherwise larger the
// further it is from holding. A comparison with an inactive parameter counts as
// whichever answer helps; one that cannot be computed, as whichever does not.
double Violation(const Term& condition, std::span<const double> point);

}  // namespace kriger::constraints

#endif  // KRIGER_STUDY_CONSTRAINTS_EXPRESSION_H_
