// A part of an expression while it is being read, and what it may be used as.

#ifndef KRIGER_STUDY_CONSTRAINTS_OPERAND_H_
#define KRIGER_STUDY_CONSTRAINTS_OPERAND_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "study/constraints/expression.h"

namespace kriger::constraints {

struct Operand {
  enum class Type {
    kNumber,
    kCondition,
    // Text in quotes, and a word that is nothing else. Either can only be
    // compared with a category.
    kText,
    kWord,
    kCategory,
  };

  Type type = Type::kNumber;
  Term term = {};
  // For messages: how a single token is spelt. Empty for anything longer.
  std::string text = {};
};

// Errors say "cause; mend".
class Operands {
 public:
  explicit Operands(const std::vector<Parameter>& parameters)
      : parameters_(parameters) {}

  Operand OfParameter(int index) const;

  // A condition counts as 0 or 1, and a category as the number that it spells.
  absl::StatusOr<Term> AsNumber(Operand operand) const;
  absl::StatusOr<Term> AsCondition(Operand operand) const;
  absl::StatusOr<Term> Equality(Operand left, Operand right) const;

 private:
  const v1::ParameterSpec& SpecOf(const Operand& category) const {
    return parameters_[category.term.parameter].spec();
  }
  absl::Status RefuseWord(const std::string& word) const;
  absl::StatusOr<Term> CategoryIs(Operand category, const Operand& value) const;
  Term CategoriesAgree(Operand left, Operand right) const;

  const std::vector<Parameter>& parameters_;
};

// A term of this kind over these operands, which it takes without copying.
template <typename... Terms>
Term Apply(Term::Kind kind, Terms... operands) {
  Term term{.kind = kind};
  (term.operands.push_back(std::move(operands)), ...);
  return term;
}

}  // namespace kriger::constraints

#endif  // KRIGER_STUDY_CONSTRAINTS_OPERAND_H_
