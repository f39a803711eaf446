#include "cli/queue_news.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "cli/text.h"

namespace kriger::cli {
namespace {

constexpr size_t kMaxGroups = 3;

std::string KindOf(const std::string& reason) {
  std::string kind;
  for (const absl::string_view word : absl::StrSplit(reason, ' ')) {
    if (std::ranges::none_of(word, absl::ascii_isdigit)) {
      absl::StrAppend(&kind, word, " ");
    }
  }
  return kind;
}

}  // namespace

bool IsWaiting(const v1::Trial& trial) {
  return trial.state() == v1::Trial::QUEUED && !trial.attempts().empty() &&
         !trial.attempts().rbegin()->has_end_time();
}

std::string QueueNews::Group::Text() const {
  return Printable(absl::StrCat(
      "trial ", first_id,
      count == 1 ? " waits: "
                 : absl::StrCat(" and ", count - 1, " more wait: "),
      first_reason));
}

void QueueNews::Add(const v1::Trial& trial) {
  if (!IsWaiting(trial) || trial.reason().empty()) return;
  const std::string reason(FirstLine(trial.reason()));
  std::string kind = KindOf(reason);
  const auto group = std::ranges::find(groups_, kind, &Group::kind);
  if (group == groups_.end()) {
    groups_.push_back({std::move(kind), trial.id(), reason, 1});
  } else {
    ++group->count;
  }
}

std::vector<QueueNews::Group> QueueNews::Groups() const {
  std::vector<Group> largest = groups_;
  std::ranges::stable_sort(largest, std::greater(), &Group::count);
  largest.resize(std::min(largest.size(), kMaxGroups));
  return largest;
}

}  // namespace kriger::cli
