#include "config/locator.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

namespace kriger::config {
namespace {

void DropLastStep(std::string& path) {
  const size_t last = path.find_last_of(".[");
  path.resize(last == std::string::npos ? 0 : last);
}

}  // namespace

Locator::Locator(const Position& start, Diagnostics& diagnostics)
    : diagnostics_(diagnostics) {
  entries_[""] = {.at = start};
}

void Locator::Add(const std::string& path, const Node& node,
                  const Position& at) {
  entries_[path] = {.at = at, .translated = node.translated};
}

void Locator::AddAlias(const std::string& path, const std::string& alias) {
  if (!alias.empty()) aliases_[path] = alias;
}

void Locator::Report(const Problem& problem) {
  if (problem.severity == Problem::Severity::kWarning) {
    diagnostics_.Warn(Locate(problem.path), InUsersWords(problem));
  } else if (reported_.insert(problem.path).second) {
    diagnostics_.Error(Locate(problem.path), InUsersWords(problem));
  }
}

void Locator::Report(const std::vector<Problem>& problems) {
  for (const Problem& problem : problems) Report(problem);
}

const Locator::Entry& Locator::Nearest(std::string path) const {
  while (!entries_.contains(path)) DropLastStep(path);
  return entries_.at(path);
}

std::string Locator::InUsersWords(const Problem& problem) const {
  std::string message = " " + problem.message;
  for (std::string path = problem.path; !path.empty(); DropLastStep(path)) {
    const auto alias = aliases_.find(path);
    if (alias == aliases_.end()) continue;
    const std::string key = " " + path.substr(path.rfind('.') + 1);
    // A key such as "count" is also a word, unless it starts the message.
    if (std::ranges::any_of(key, absl::ascii_isupper)) {
      absl::StrReplaceAll({{key, " " + alias->second}}, &message);
    } else if (message.starts_with(key + " ")) {
      message.replace(1, key.size() - 1, alias->second);
    }
  }
  return message.substr(1);
}

}  // namespace kriger::config
