// The words of an expression.

#ifndef KRIGER_STUDY_CONSTRAINTS_TOKENS_H_
#define KRIGER_STUDY_CONSTRAINTS_TOKENS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "study/parameter.h"

namespace kriger::constraints {

struct Token {
  enum class Kind {
    kNumber,
    // In quotes, which `text` leaves out.
    kText,
    kParameter,
    // A keyword, a function or a mistake.
    kWord,
    kSign,
    kEnd,
  };

  Kind kind = Kind::kEnd;
  std::string text = {};
  double number = 0;
  int parameter = -1;
};

// The last token is kEnd. A parameter's name is one token even if it has signs
// in it, as `learning-rate` does: the longest name that fits is taken.
absl::StatusOr<std::vector<Token>> Tokenize(
    absl::string_view text, const std::vector<Parameter>& parameters);

}  // namespace kriger::constraints

#endif  // KRIGER_STUDY_CONSTRAINTS_TOKENS_H_
