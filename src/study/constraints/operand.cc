#include "study/constraints/operand.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/numbers.h"
#include "base/status_macros.h"
#include "study/validation_parts.h"

namespace kriger::constraints {
namespace {

using Type = Operand::Type;
using validation::Quoted;

// Whether it is one token that may spell a category.
bool IsLiteral(const Operand& operand) {
  return operand.term.kind == Term::Kind::kNumber;
}

v1::ParameterValue ValueOf(const Operand& literal) {
  v1::ParameterValue value;
  if (literal.type == Type::kCondition) {
    value.set_bool_value(literal.term.number != 0);
  } else if (literal.type == Type::kNumber) {
    value.set_double_value(literal.term.number);
  } else {
    value.set_string_value(literal.text);
  }
  return value;
}

}  // namespace

Operand Operands::OfParameter(int index) const {
  const Parameter& parameter = parameters_[index];
  const v1::ParameterSpec::Type type = parameter.spec().type();
  return {type == v1::ParameterSpec::CATEGORICAL ? Type::kCategory
          : type == v1::ParameterSpec::BOOLEAN   ? Type::kCondition
                                                 : Type::kNumber,
          {.kind = Term::Kind::kParameter, .parameter = index},
          parameter.name()};
}

absl::Status Operands::RefuseWord(const std::string& word) const {
  std::vector<std::string> names;
  names.reserve(parameters_.size());
  for (const Parameter& parameter : parameters_) {
    names.push_back(parameter.name());
  }
  return absl::InvalidArgumentError(
      absl::StrCat(Quoted(word), " is not a tuned parameter; ",
                   validation::Suggest(word, names)));
}

absl::StatusOr<Term> Operands::AsNumber(Operand operand) const {
  if (operand.type == Type::kWord) return RefuseWord(operand.text);
  if (operand.type == Type::kText) {
    return absl::InvalidArgumentError(
        Quoted(operand.text) +
        " is text; it can only be compared with a CATEGORICAL parameter, by "
        "==, != or `in`");
  }
  if (operand.type != Type::kCategory) return std::move(operand.term);
  for (const std::string& category : SpecOf(operand).categorical_values()) {
    const std::optional<double> number = ParseNumber(category);
    if (!number || !std::isfinite(*number)) {
      return absl::InvalidArgumentError(absl::StrCat(
          operand.text, " has the category ", Quoted(category),
          ", which is not a number; compare it with text, by ==, != or `in`"));
    }
    operand.term.table.push_back(*number);
  }
  operand.term.table.push_back(NAN);
  return std::move(operand.term);
}

absl::StatusOr<Term> Operands::AsCondition(Operand operand) const {
  if (operand.type == Type::kCondition) return std::move(operand.term);
  if (operand.type == Type::kWord) return RefuseWord(operand.text);
  return absl::InvalidArgumentError(absl::StrCat(
      operand.text.empty() ? "a computed number" : Quoted(operand.text),
      " is neither true nor false; compare it with something"));
}

absl::StatusOr<Term> Operands::Equality(Operand left, Operand right) const {
  if (right.type == Type::kCategory) std::swap(left, right);
  if (left.type == Type::kCategory && right.type == Type::kCategory) {
    return CategoriesAgree(std::move(left), std::move(right));
  }
  if (left.type == Type::kCategory && IsLiteral(right)) {
    return CategoryIs(std::move(left), right);
  }
  // A misspelt name explains more than the text that it is compared with.
  if (right.type == Type::kWord) std::swap(left, right);
  ASSIGN_OR_RETURN(Term first, AsNumber(std::move(left)));
  ASSIGN_OR_RETURN(Term second, AsNumber(std::move(right)));
  return Apply(Term::Kind::kEqual, std::move(first), std::move(second));
}

absl::StatusOr<Term> Operands::CategoryIs(Operand category,
                                          const Operand& value) const {
  const absl::StatusOr<double> position =
      parameters_[category.term.parameter].Encode(ValueOf(value));
  if (!position.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat(position.status().message(), "; name one of those"));
  }
  return Apply(Term::Kind::kSame, std::move(category.term),
               Term{.number = *position});
}

// The right one's categories are given their positions among the left one's.
Term Operands::CategoriesAgree(Operand left, Operand right) const {
  std::map<std::string, double> positions;
  for (const std::string& category : SpecOf(left).categorical_values()) {
    positions.emplace(category, positions.size());
  }
  for (const std::string& category : SpecOf(right).categorical_values()) {
    const auto found = positions.find(category);
    right.term.table.push_back(found == positions.end() ? -1 : found->second);
  }
  right.term.table.push_back(-1);
  return Apply(Term::Kind::kSame, std::move(left.term), std::move(right.term));
}

}  // namespace kriger::constraints
