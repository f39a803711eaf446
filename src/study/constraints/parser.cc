// Reads an expression by recursive descent, with Python's precedences.

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "study/constraints/expression.h"
#include "study/constraints/operand.h"
#include "study/constraints/tokens.h"
#include "study/validation_parts.h"

namespace kriger::constraints {
namespace {

using Kind = Term::Kind;
using Type = Operand::Type;
using Result = absl::StatusOr<Operand>;
using validation::Quoted;

// These bound the stack, and the time that one evaluation takes.
constexpr size_t kMaxBytes = 4000;
constexpr int kMaxDepth = 64;
constexpr int kMaxTerms = 4000;

struct Function {
  const char* name;
  double (*compute)(double);
};

constexpr Function kFunctions[] = {
    {"abs", [](double x) { return std::abs(x); }},
    {"ceil", [](double x) { return std::ceil(x); }},
    {"exp", [](double x) { return std::exp(x); }},
    {"floor", [](double x) { return std::floor(x); }},
    {"log", [](double x) { return std::log(x); }},
    {"log10", [](double x) { return std::log10(x); }},
    {"log2", [](double x) { return std::log2(x); }},
    {"round", [](double x) { return std::nearbyint(x); }},
    {"sqrt", [](double x) { return std::sqrt(x); }}};

struct Operator {
  const char* sign;
  Kind kind;
};

Operand Condition(Term term) { return {Type::kCondition, std::move(term)}; }

int SizeOf(const Term& term) {
  int size = 1;
  for (const Term& operand : term.operands) size += SizeOf(operand);
  return size;
}

absl::Status TooComplex() {
  return absl::InvalidArgumentError(
      "it is too long or too deeply nested; split it into several constraints");
}

class Parser {
 public:
  Parser(std::vector<Token> tokens, const std::vector<Parameter>& parameters)
      : tokens_(std::move(tokens)), operands_(parameters) {}

  absl::StatusOr<Term> Run() {
    ASSIGN_OR_RETURN(Operand whole, Choice());
    if (Peek().kind != Token::Kind::kEnd) return Unexpected("an operator");
    return operands_.AsCondition(std::move(whole));
  }

 private:
  const Token& Peek() const { return tokens_[next_]; }

  bool Sees(absl::string_view text) const {
    return (Peek().kind == Token::Kind::kSign ||
            Peek().kind == Token::Kind::kWord) &&
           absl::EqualsIgnoreCase(Peek().text, text);
  }

  bool Accept(absl::string_view text) {
    if (!Sees(text)) return false;
    ++next_;
    return true;
  }

  absl::Status Expect(absl::string_view text) {
    return Accept(text) ? absl::OkStatus() : Unexpected(Quoted(text));
  }

  absl::Status Unexpected(absl::string_view wanted) const {
    return absl::InvalidArgumentError(
        Peek().kind == Token::Kind::kEnd
            ? absl::StrCat("it ends where ", wanted, " should follow; add that")
            : absl::StrCat(Quoted(Peek().text), " stands where ", wanted,
                           " should; correct it"));
  }

  // Every cycle of the grammar passes through here.
  Result Deeper(Result (Parser::*rule)()) {
    const absl::Cleanup leave = [this] { --depth_; };
    if (++depth_ > kMaxDepth) return TooComplex();
    return (this->*rule)();
  }

  // a if condition else b
  Result Choice() {
    ASSIGN_OR_RETURN(Operand yes, Disjunction());
    if (!Accept("if")) return yes;
    ASSIGN_OR_RETURN(Operand test, Disjunction());
    RETURN_IF_ERROR(Expect("else"));
    ASSIGN_OR_RETURN(Operand no, Deeper(&Parser::Choice));
    const bool is_condition =
        yes.type == Type::kCondition && no.type == Type::kCondition;
    ASSIGN_OR_RETURN(Term first, operands_.AsCondition(std::move(test)));
    ASSIGN_OR_RETURN(Term second, operands_.AsNumber(std::move(yes)));
    ASSIGN_OR_RETURN(Term third, operands_.AsNumber(std::move(no)));
    return Operand{is_condition ? Type::kCondition : Type::kNumber,
                   Apply(Kind::kChoose, std::move(first), std::move(second),
                         std::move(third))};
  }

  Result Disjunction() {
    return Logic(Kind::kOr, "or", "||", &Parser::Conjunction);
  }
  Result Conjunction() {
    return Logic(Kind::kAnd, "and", "&&", &Parser::Negation);
  }

  Result Logic(Kind kind, const char* word, const char* sign,
               Result (Parser::*rule)()) {
    Term joined{.kind = kind};
    do {
      ASSIGN_OR_RETURN(Operand part, (this->*rule)());
      if (joined.operands.empty() && !Sees(word) && !Sees(sign)) return part;
      ASSIGN_OR_RETURN(Term term, operands_.AsCondition(std::move(part)));
      joined.operands.push_back(std::move(term));
    } while (Accept(word) || Accept(sign));
    return Condition(std::move(joined));
  }

  Result Negation() {
    if (!Accept("not") && !Accept("!")) return Comparison();
    ASSIGN_OR_RETURN(Operand inner, Deeper(&Parser::Negation));
    ASSIGN_OR_RETURN(Term term, operands_.AsCondition(std::move(inner)));
    return Condition(Apply(Kind::kNot, std::move(term)));
  }

  // a < b <= c means a < b and b <= c.
  Result Comparison() {
    ASSIGN_OR_RETURN(Operand left, Sum());
    if (Sees("in") || Sees("not")) return Membership(left);
    Term chain{.kind = Kind::kAnd};
    while (std::ranges::any_of(
        std::initializer_list<const char*>{"==", "!=", "<", "<=", ">", ">="},
        [this](const char* sign) { return Sees(sign); })) {
      const std::string sign = tokens_[next_++].text;
      ASSIGN_OR_RETURN(Operand right, Sum());
      RETURN_IF_ERROR(CountCopy(right));
      ASSIGN_OR_RETURN(Term link, Compare(sign, std::move(left), right));
      chain.operands.push_back(std::move(link));
      left = std::move(right);
    }
    if (chain.operands.empty()) return left;
    return Condition(std::move(chain));
  }

  absl::StatusOr<Term> Compare(const std::string& sign, Operand left,
                               Operand right) const {
    if (sign == "==" || sign == "!=") {
      ASSIGN_OR_RETURN(Term equal,
                       operands_.Equality(std::move(left), std::move(right)));
      if (sign == "==") return equal;
      return Apply(Kind::kNot, std::move(equal));
    }
    ASSIGN_OR_RETURN(Term low, operands_.AsNumber(std::move(left)));
    ASSIGN_OR_RETURN(Term high, operands_.AsNumber(std::move(right)));
    if (sign[0] == '>') std::swap(low, high);
    return Apply(sign.size() == 1 ? Kind::kLess : Kind::kAtMost, std::move(low),
                 std::move(high));
  }

  Result Membership(const Operand& item) {
    const bool is_negated = Accept("not");
    RETURN_IF_ERROR(Expect("in"));
    const bool is_round = Accept("(");
    if (!is_round) RETURN_IF_ERROR(Expect("["));
    ASSIGN_OR_RETURN(std::vector<Operand> members, List(is_round ? ")" : "]"));
    Term any{.kind = Kind::kOr};
    for (Operand& member : members) {
      RETURN_IF_ERROR(CountCopy(item));
      ASSIGN_OR_RETURN(Term equal, operands_.Equality(item, std::move(member)));
      any.operands.push_back(std::move(equal));
    }
    if (is_negated) return Condition(Apply(Kind::kNot, std::move(any)));
    return Condition(std::move(any));
  }

  // Copies within copies would otherwise grow exponentially.
  absl::Status CountCopy(const Operand& operand) {
    copied_ += SizeOf(operand.term);
    return copied_ > kMaxTerms ? TooComplex() : absl::OkStatus();
  }

  // At least one item, and then the closing bracket.
  absl::StatusOr<std::vector<Operand>> List(const char* closing) {
    std::vector<Operand> items;
    do {
      ASSIGN_OR_RETURN(Operand item, Deeper(&Parser::Choice));
      items.push_back(std::move(item));
    } while (Accept(",") && !Sees(closing));
    RETURN_IF_ERROR(Expect(closing));
    return items;
  }

  Result Sum() {
    return Arithmetic({{"+", Kind::kAdd}, {"-", Kind::kSubtract}},
                      &Parser::Product);
  }
  Result Product() {
    return Arithmetic({{"*", Kind::kMultiply},
                       {"/", Kind::kDivide},
                       {"//", Kind::kFloorDivide},
                       {"%", Kind::kModulo}},
                      &Parser::Signed);
  }

  Result Arithmetic(std::initializer_list<Operator> operators,
                    Result (Parser::*rule)()) {
    ASSIGN_OR_RETURN(Operand left, (this->*rule)());
    while (true) {
      const auto* found = std::ranges::find_if(
          operators, [this](const Operator& one) { return Accept(one.sign); });
      if (found == operators.end()) return left;
      ASSIGN_OR_RETURN(Operand right, (this->*rule)());
      ASSIGN_OR_RETURN(left,
                       Combine(found->kind, std::move(left), std::move(right)));
    }
  }

  Result Combine(Kind kind, Operand left, Operand right) const {
    ASSIGN_OR_RETURN(Term first, operands_.AsNumber(std::move(left)));
    ASSIGN_OR_RETURN(Term second, operands_.AsNumber(std::move(right)));
    return Operand{Type::kNumber,
                   Apply(kind, std::move(first), std::move(second))};
  }

  Result Signed() {
    if (Sees("-") || Sees("+")) {
      const Kind kind =
          tokens_[next_++].text == "-" ? Kind::kSubtract : Kind::kAdd;
      ASSIGN_OR_RETURN(Operand inner, Deeper(&Parser::Signed));
      if (inner.type != Type::kNumber || inner.term.kind != Kind::kNumber) {
        return Combine(kind, {}, std::move(inner));
      }
      // -1 stays a literal, which may name a category.
      if (kind == Kind::kSubtract) inner.term.number *= -1;
      return inner;
    }
    ASSIGN_OR_RETURN(Operand base, Atom());
    if (!Accept("**")) return base;
    ASSIGN_OR_RETURN(Operand exponent, Deeper(&Parser::Signed));
    return Combine(Kind::kPower, std::move(base), std::move(exponent));
  }

  Result Atom() {
    if (Accept("(")) {
      ASSIGN_OR_RETURN(Operand inner, Deeper(&Parser::Choice));
      RETURN_IF_ERROR(Expect(")"));
      return inner;
    }
    const Token token = Peek();
    if (token.kind == Token::Kind::kSign || token.kind == Token::Kind::kEnd) {
      return Unexpected("a parameter or a value");
    }
    const bool is_true = Sees("true");
    const bool is_truth = is_true || Sees("false");
    ++next_;
    if (token.kind == Token::Kind::kNumber) {
      return Operand{Type::kNumber, {.number = token.number}, token.text};
    }
    if (token.kind == Token::Kind::kText) {
      return Operand{Type::kText, {}, token.text};
    }
    if (Accept("(")) return Call(token.text);
    if (token.kind == Token::Kind::kParameter) {
      return operands_.OfParameter(token.parameter);
    }
    return Operand{is_truth ? Type::kCondition : Type::kWord,
                   {.number = is_true ? 1.0 : 0.0},
                   token.text};
  }

  Result Call(const std::string& name) {
    const auto* function = std::ranges::find(kFunctions, name, &Function::name);
    const bool is_extreme = name == "min" || name == "max";
    if (function == std::end(kFunctions) && !is_extreme && name != "active") {
      std::vector<std::string> names = {"active", "max", "min"};
      for (const Function& known : kFunctions) names.emplace_back(known.name);
      return absl::InvalidArgumentError(
          absl::StrCat(Quoted(name), " is not a function; ",
                       validation::Suggest(name, names)));
    }
    ASSIGN_OR_RETURN(std::vector<Operand> arguments, List(")"));
    if (is_extreme != (arguments.size() > 1)) {
      return absl::InvalidArgumentError(
          absl::StrCat(name, " takes ",
                       is_extreme ? "two or more arguments" : "one argument",
                       "; correct it"));
    }
    Operand result = std::move(arguments.front());
    if (name == "active") return Activity(std::move(result));
    for (size_t i = 1; i < arguments.size(); ++i) {
      ASSIGN_OR_RETURN(result,
                       Combine(name == "min" ? Kind::kMinimum : Kind::kMaximum,
                               std::move(result), std::move(arguments[i])));
    }
    if (is_extreme) return result;
    ASSIGN_OR_RETURN(Term inner, operands_.AsNumber(std::move(result)));
    Term call = Apply(Kind::kFunction, std::move(inner));
    call.function = function->compute;
    return Operand{Type::kNumber, std::move(call)};
  }

  Result Activity(Operand argument) const {
    if (argument.term.kind == Kind::kParameter) {
      return Condition(
          {.kind = Kind::kActive, .parameter = argument.term.parameter});
    }
    RETURN_IF_ERROR(operands_.AsNumber(std::move(argument)).status());
    return absl::InvalidArgumentError(
        "active takes a parameter's name; correct it");
  }

  const std::vector<Token> tokens_;
  const Operands operands_;
  size_t next_ = 0;
  int depth_ = 0;
  int copied_ = 0;
};

}  // namespace

absl::StatusOr<Term> Parse(absl::string_view text,
                           const std::vector<Parameter>& parameters) {
  if (text.size() > kMaxBytes) return TooComplex();
  ASSIGN_OR_RETURN(std::vector<Token> tokens, Tokenize(text, parameters));
  return Parser(std::move(tokens), parameters).Run();
}

}  // namespace kriger::constraints
