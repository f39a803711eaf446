// A note is one line: PHASE PORT HOST FAULT_TIME FAULT, the last in base 64.

#include "supervisor/replica_note.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace kriger::supervisor {
namespace {

constexpr std::array<absl::string_view, 5> kPhases = {
    "absent", "ready", "winding-down", "stopping", "ended"};

}  // namespace

std::string ReplicaNote::NameOf(int replica) {
  return absl::StrCat("replica-", replica);
}

std::optional<ReplicaNote> ReplicaNote::Parse(const std::string& text) {
  const std::vector<std::string> words =
      absl::StrSplit(text, absl::ByAnyChar(" \n"));
  if (words.size() != 6) return std::nullopt;
  const auto* phase = std::ranges::find(kPhases, absl::string_view(words[0]));
  ReplicaNote note{.phase = static_cast<Phase>(phase - kPhases.begin()),
                   .host = words[2]};
  int64_t microseconds = 0;
  std::string fault;
  if (phase == kPhases.end() || !absl::SimpleAtoi(words[1], &note.port) ||
      !absl::SimpleAtoi(words[3], &microseconds) ||
      !absl::Base64Unescape(words[4], &fault) ||
      (!fault.empty() && !note.fault.emplace().ParseFromString(fault))) {
    return std::nullopt;
  }
  note.fault_time = absl::FromUnixMicros(microseconds);
  return note;
}

std::string ReplicaNote::Serialize() const {
  return absl::StrCat(
      kPhases[static_cast<size_t>(phase)], " ", port, " ", host, " ",
      absl::ToUnixMicros(fault_time), " ",
      fault ? absl::Base64Escape(fault->SerializeAsString()) : "", "\n");
}

}  // namespace kriger::supervisor
