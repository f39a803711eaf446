#include "supervisor/turns.h"

#include <unistd.h>

#include <algorithm>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "supervisor/file_trees.h"

namespace kriger::supervisor {

absl::StatusOr<bool> Turns::TryToTake(const std::string& label) {
  RETURN_IF_ERROR(os::MakeDirectories(folder_));
  ASSIGN_OR_RETURN(const int64_t latest, Latest());
  if (latest > 0 && !IsOver(latest)) return false;
  ours_ = latest + 1;
  auto presence = Presence::Start(PathOf(ours_), label);
  if (absl::IsAlreadyExists(presence.status())) return false;
  RETURN_IF_ERROR(presence.status());
  // The number may have been used, and its file removed, while we were slow.
  if (!IsStillOurs()) return false;
  presence_ = *std::move(presence);
  unlink(PathOf(latest).c_str());
  return true;
}

bool Turns::IsStillOurs() const { return Latest().value_or(ours_) == ours_; }

absl::StatusOr<int64_t> Turns::Latest() const {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, NamesIn(folder_));
  int64_t latest = 0;
  for (const std::string& name : names) {
    if (int64_t turn = 0; absl::SimpleAtoi(name, &turn)) {
      latest = std::max(latest, turn);
    }
  }
  return latest;
}

std::string Turns::PathOf(int64_t turn) const {
  return absl::StrCat(folder_, "/", turn);
}

bool Turns::IsOver(int64_t turn) {
  if (!watch_ || watch_->path() != PathOf(turn)) {
    watch_.emplace(PathOf(turn), silence_);
  }
  const PresenceWatch::State state = watch_->Look();
  dead_holder_ = state == PresenceWatch::State::kDead ? watch_->label() : "";
  return state == PresenceWatch::State::kDead ||
         state == PresenceWatch::State::kEnded;
}

}  // namespace kriger::supervisor
