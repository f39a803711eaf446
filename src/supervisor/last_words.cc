#include "supervisor/last_words.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/text.h"
#include "re2/re2.h"

namespace kriger::supervisor {
namespace {

constexpr size_t kTailBytes = size_t{64} << 10;
constexpr size_t kMaxLineBytes = 500;
// Launchers such as torchrun print a long summary after the exception.
constexpr size_t kExceptionReach = 80;
constexpr size_t kErrorReach = 8;

enum class Rank { kNoise, kOutput, kErrorOutput, kError, kException };

bool IsException(const std::vector<std::string>& lines, size_t index) {
  static const LazyRE2 kNamed = {
      R"(^(\[\w+\]: *)?([\w.]*(Error|Exception)|KeyboardInterrupt)(:|$))"};
  const std::string& line = lines[index];
  // It only says that a worker failed, whose own exception came before.
  if (absl::StrContains(line, "ChildFailedError")) return false;
  if (RE2::PartialMatch(line, *kNamed) && !absl::StartsWith(line, "Error")) {
    return true;
  }
  // Whatever its name, it is the first line at the margin after a traceback.
  if (line[0] == ' ' || absl::StartsWith(line, "Traceback")) return false;
  while (index > 0 && lines[index - 1][0] == ' ') {
    if (absl::StartsWith(lines[--index], "  File \"")) return true;
  }
  return false;
}

Rank RankOf(const std::vector<std::string>& lines, size_t index,
            Stream stream) {
  static const LazyRE2 kNoise = {R"((?i)warn|%\||^\W*$)"};
  static const LazyRE2 kError = {
      R"((?i)\b(error|fatal|panic|panicked|segmentation fault)\b|what\(\):)"};
  static const LazyRE2 kErrorRate = {R"((?i)error *[:=] *\d*\.\d)"};
  const std::string& line = lines[index];
  const size_t age = lines.size() - index;
  if (age <= kExceptionReach && IsException(lines, index)) {
    return Rank::kException;
  }
  if (age > kErrorReach || RE2::PartialMatch(line, *kNoise)) {
    return Rank::kNoise;
  }
  if (RE2::PartialMatch(line, *kError) &&
      !RE2::PartialMatch(line, *kErrorRate)) {
    return Rank::kError;
  }
  return stream == Stream::kErr ? Rank::kErrorOutput : Rank::kOutput;
}

std::vector<std::string> LinesOf(absl::string_view output) {
  std::vector<std::string> lines;
  TerminalLines splitter([&lines](absl::string_view text, bool overwritten) {
    if (!overwritten) lines.emplace_back(text);
  });
  splitter.Feed(output);
  splitter.Finish();
  return lines;
}

}  // namespace

void LastWords::Feed(Stream stream, absl::string_view bytes) {
  std::string& end = ends_[static_cast<size_t>(stream)];
  end.append(bytes.data(), bytes.size());
  if (end.size() > 2 * kTailBytes) end.erase(0, end.size() - kTailBytes);
}

std::string LastWords::MostTellingLine() const {
  std::string best;
  Rank best_rank = Rank::kNoise;
  for (const Stream stream : {Stream::kOut, Stream::kErr}) {
    const std::vector<std::string> lines =
        LinesOf(ends_[static_cast<size_t>(stream)]);
    for (size_t i = 0; i < lines.size(); ++i) {
      if (const Rank rank = RankOf(lines, i, stream); rank >= best_rank) {
        best_rank = rank;
        best = lines[i];
      }
    }
  }
  return Abbreviate(absl::StripAsciiWhitespace(best), kMaxLineBytes);
}

std::string LastWords::LastLines(size_t count) const {
  const std::vector<std::string> lines =
      LinesOf(ends_[static_cast<size_t>(Stream::kOut)]);
  std::string text;
  for (size_t i = lines.size() - std::min(count, lines.size());
       i < lines.size(); ++i) {
    if (!text.empty()) text += '\n';
    text += Abbreviate(lines[i], kMaxLineBytes);
  }
  return text;
}

bool LastWords::Mention(std::initializer_list<absl::string_view> words) const {
  const std::string text = absl::AsciiStrToLower(ends_[0] + "\n" + ends_[1]);
  return std::ranges::any_of(words, [&text](absl::string_view word) {
    return absl::StrContains(text, word);
  });
}

}  // namespace kriger::supervisor
