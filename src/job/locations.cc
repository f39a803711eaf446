#include "job/locations.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "os/files.h"
#include "re2/re2.h"

namespace kriger::job {
namespace {

bool IsNameCharacter(char c) {
  return absl::ascii_isalnum(c) || absl::StrContains("_-.@+%", c);
}

absl::string_view WithoutEndSlashes(absl::string_view location) {
  while (!absl::EndsWith(location, "://") &&
         absl::ConsumeSuffix(&location, "/")) {
  }
  return location;
}

struct Match {
  size_t length = 0;
  std::string replacement;
};

std::optional<Match> MatchPrefix(absl::string_view text, const UriMap& uris) {
  std::optional<Match> best;
  for (const auto& [written, target] : uris) {
    const absl::string_view prefix = WithoutEndSlashes(written);
    if (prefix.empty() || !absl::StartsWith(text, prefix) ||
        (best && best->length >= prefix.size())) {
      continue;
    }
    const absl::string_view rest = text.substr(prefix.size());
    if (absl::EndsWith(prefix, "://")) {
      best = {prefix.size(), JoinLocation(target, "")};
    } else if (absl::StartsWith(rest, "/")) {
      best = {prefix.size() + 1, JoinLocation(target, "")};
    } else if (rest.empty() || !IsNameCharacter(rest.front())) {
      best = {prefix.size(), target};
    }
  }
  return best;
}

std::optional<Match> MatchMount(absl::string_view text, const UriMap& uris) {
  // Both are five characters long, so the match's length carries over.
  if (!absl::ConsumePrefix(&text, "/gcs/")) return std::nullopt;
  return MatchPrefix(absl::StrCat("gs://", text), uris);
}

}  // namespace

std::string SchemeOf(absl::string_view location) {
  static constexpr LazyRE2 kScheme = {R"(^([a-zA-Z][a-zA-Z0-9+.-]*)://)"};
  std::string scheme;
  RE2::PartialMatch({location.data(), location.size()}, *kScheme, &scheme);
  return absl::AsciiStrToLower(scheme);
}

std::string Locate(const std::string& location, const UriMap& uris) {
  std::string result = location;
  std::optional<Match> match = MatchPrefix(location, uris);
  if (!match) match = MatchMount(location, uris);
  if (match) result = match->replacement + location.substr(match->length);
  if (result.starts_with("file:///")) result.erase(0, 7);
  return IsLocal(result) ? os::ResolvePath("/", result) : result;
}

std::string RewriteUris(absl::string_view text, const UriMap& uris) {
  if (uris.empty()) return std::string(text);
  std::string result;
  while (!text.empty()) {
    std::optional<Match> match;
    if (result.empty() ||
        (!IsNameCharacter(result.back()) && result.back() != '/')) {
      match = MatchPrefix(text, uris);
      if (!match) match = MatchMount(text, uris);
    }
    if (!match) match = {1, std::string(1, text.front())};
    result += match->replacement;
    text.remove_prefix(match->length);
  }
  return result;
}

std::string LastPart(absl::string_view location) {
  if (SchemeOf(location).starts_with("http")) {
    location = location.substr(0, location.find_first_of("?#"));
  }
  location = WithoutEndSlashes(location);
  size_t start = location.rfind('/');
  if (start == absl::string_view::npos) start = location.find(':');
  return std::string(location.substr(start + 1));
}

std::string JoinLocation(absl::string_view location, absl::string_view name) {
  const bool is_open = absl::EndsWith(location, "/") ||
                       (!IsLocal(location) && absl::EndsWith(location, ":"));
  return absl::StrCat(location, is_open ? "" : "/", name);
}

}  // namespace kriger::job
