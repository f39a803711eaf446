#include "supervisor/metrics/log_steps.h"

#include <cmath>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/numbers.h"
#include "re2/re2.h"

namespace kriger::supervisor {
namespace {

constexpr size_t kMaxRemembered = 10000;

// Higher for a finer counter; 0 for any other name.
int RankOf(absl::string_view name) {
  const std::string word = absl::AsciiStrToLower(name);
  if (word == "global_step") return 4;
  if (word == "step") return 3;
  if (word == "iter" || word == "iteration") return 2;
  return word == "epoch" ? 1 : 0;
}

std::optional<int64_t> ToStep(const std::string& text) {
  const double step = std::ceil(ParseNumber(text).value_or(NAN));
  if (!IsWhole(step)) return std::nullopt;
  return static_cast<int64_t>(step);
}

}  // namespace

bool IsCounter(absl::string_view name) { return RankOf(name) > 0; }

std::optional<LineStep> FindStep(absl::string_view line) {
  // Not best_epoch=3, nor the "2ms/step" of Keras.
  static const LazyRE2 kCounter = {
      R"((?i)(?:^|[^\w/.-])(global_step|step|iteration|iter|epoch))"
      R"((["']?\s*[=:]\s*["'\[]?\s*|\s*[\[#]\s*|\s+)(\d+(?:\.\d+)?(?:e[-+]?\d+)?))"};
  static const LazyRE2 kRound = {R"((?:^|\s)\[(\d+)\]\s)"};
  re2::StringPiece rest(line.data(), line.size());
  std::optional<LineStep> best;
  int best_rank = 0;
  std::string name;
  std::string separator;
  std::string digits;
  while (RE2::FindAndConsume(&rest, *kCounter, &name, &separator, &digits)) {
    const std::optional<int64_t> step = ToStep(digits);
    if (!step) continue;
    const bool is_field = !best && !absl::StrContains(digits, '.') &&
                          separator.find_first_of("=:") != std::string::npos;
    if (RankOf(name) > best_rank) {
      best_rank = RankOf(name);
      best = LineStep{*step};
    }
    best->kind = is_field ? LineStep::Kind::kField : LineStep::Kind::kOther;
  }
  if (!best &&
      RE2::PartialMatch({line.data(), line.size()}, *kRound, &digits)) {
    if (const auto step = ToStep(digits)) best = LineStep{*step};
  }
  return best;
}

// A step that fills a gap is out of order; a repeated one starts a new count.
bool RisingSteps::IsLate(const LineStep& printed) const {
  return printed.kind == LineStep::Kind::kField && remembers_all_ &&
         printed.step > 0 && !seen_.contains(printed.step);
}

std::optional<int64_t> RisingSteps::Next(std::optional<LineStep> printed) {
  const bool first = !std::exchange(started_, true);
  if (printed) {
    const bool rises = first || printed->step > highest_;
    const bool repeats = printed->step == highest_ &&
                         printed->kind == LineStep::Kind::kRepeatable;
    if (rises || repeats || IsLate(*printed)) {
      if (rises) highest_ = printed->step;
      if (remembers_all_) seen_.insert(printed->step);
      if (seen_.size() > kMaxRemembered) remembers_all_ = false;
      return printed->step;
    }
  }
  remembers_all_ = false;
  ++highest_;
  return printed ? std::optional(highest_) : std::nullopt;
}

}  // namespace kriger::supervisor
