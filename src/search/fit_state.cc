#include "search/fit_state.h"

#include <cmath>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/numbers.h"

namespace kriger::search {
namespace {

// Changes whenever the meaning of the numbers does.
constexpr char kFormat[] = "gp3";

// The format, the results, the digest and the fits.
constexpr size_t kLeadingWords = 4;

}  // namespace

std::string FormatFitState(const FitState& state) {
  std::string text = absl::StrCat(kFormat, " ", state.results, " ",
                                  state.digest, " ", state.fits);
  for (const auto* values : {&state.objective, &state.survival}) {
    for (const double value : *values)
      absl::StrAppend(&text, " ", FormatNumber(value));
  }
  return text;
}

FitState ParseFitState(const std::string& text, const gp::Prior& prior) {
  const std::vector<absl::string_view> words = absl::StrSplit(text, ' ');
  FitState state;
  const gp::Hyperparameters& mode = prior.mode();
  for (size_t i = kLeadingWords; i < words.size(); ++i) {
    auto& values =
        state.objective.size() < mode.size() ? state.objective : state.survival;
    values.push_back(ParseNumber(words[i]).value_or(NAN));
  }
  if (prior.Allows(state.objective) && prior.Allows(state.survival) &&
      words[0] == kFormat && absl::SimpleAtoi(words[1], &state.results) &&
      state.results >= 0 && absl::SimpleAtoi(words[2], &state.digest) &&
      absl::SimpleAtoi(words[3], &state.fits)) {
    return state;
  }
  return {.objective = mode, .survival = mode};
}

}  // namespace kriger::search
