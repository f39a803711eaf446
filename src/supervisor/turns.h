#ifndef KRIGER_SUPERVISOR_TURNS_H_
#define KRIGER_SUPERVISOR_TURNS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "supervisor/presence.h"

namespace kriger::supervisor {

// A lock for all the containers and hosts that see one folder. Each holder
// makes a Presence there with the next number, once the last has ended or died.
// A file can be made only once, so two cannot both succeed one holder.
class Turns {
 public:
  explicit Turns(std::string folder,
                 absl::Duration silence = os::kLongestSilence)
      : folder_(std::move(folder)), silence_(silence) {}

  // Whether the turn is ours now. It lasts as long as this object.
  absl::StatusOr<bool> TryToTake(const std::string& label);

  // False if we were silent for so long that another has taken over.
  bool IsStillOurs() const;

  // The label of the holder before us, if that one died in its turn.
  const std::string& dead_holder() const { return dead_holder_; }

 private:
  // 0 before the first.
  absl::StatusOr<int64_t> Latest() const;
  std::string PathOf(int64_t turn) const;
  bool IsOver(int64_t turn);

  const std::string folder_;
  const absl::Duration silence_;
  std::optional<PresenceWatch> watch_;
  std::string dead_holder_;
  int64_t ours_ = 0;
  std::unique_ptr<Presence> presence_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_TURNS_H_
