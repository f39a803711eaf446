#include "config/diagnostics.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "absl/strings/str_join.h"
#include "study/validation_parts.h"

namespace kriger::config {

Position Diagnostics::AddFile(std::string name, std::string folder,
                              std::string home) {
  origins_.push_back({.name = std::move(name),
                      .folder = std::move(folder),
                      .home = std::move(home),
                      .rank = static_cast<int>(origins_.size())});
  return {.origin = &origins_.back()};
}

Position Diagnostics::AddArgument(std::string name, std::string folder) {
  const Position start = AddFile(std::move(name), std::move(folder));
  origins_.back().has_lines = false;
  return start;
}

absl::Status Diagnostics::status() const {
  if (errors_.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrJoin(Lines(errors_, "error"), "\n"));
}

std::vector<std::string> Diagnostics::warnings() const {
  return Lines(warnings_, "warning");
}

std::vector<std::string> Diagnostics::Lines(std::vector<Message> messages,
                                            absl::string_view severity) {
  std::ranges::stable_sort(messages, {}, [](const Message& message) {
    return std::tuple(message.at.origin->rank, message.at.line,
                      message.at.column);
  });
  std::vector<std::string> lines;
  // Aliases repeat their anchor's faults.
  std::set<std::string> seen;
  for (const auto& [at, text] : messages) {
    std::string start = at.origin->name;
    if (at.origin->has_lines) {
      absl::StrAppend(&start, ":", at.line, ":", at.column);
    }
    absl::StrAppend(&start, ": ", severity, ": ");
    if (lines.size() == kMaxLines) {
      lines.push_back(validation::OneLine(start) +
                      "more follow from here on; mend those above first");
      break;
    }
    std::string line = validation::OneLine(start + text);
    if (seen.insert(line).second) lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace kriger::config
