#ifndef KRIGER_CLI_LIVE_VIEW_H_
#define KRIGER_CLI_LIVE_VIEW_H_

#include <string>

#include "absl/time/time.h"
#include "cli/progress.h"

namespace kriger::cli {

// Redraws a study's progress in place, on the terminal of standard error.
//
// Between frames the cursor rests on a blank line above the view. So no frame
// needs to know how many rows the last one took, which changes when a resized
// terminal wraps its lines anew, and an echoed ^C lands on no text.
class LiveView {
 public:
  explicit LiveView(std::string hint);

  // Draws if it is time to. False when the terminal is gone.
  bool Refresh(const Progress& progress);

  // Draws the last frame, and leaves the cursor below it.
  void Finish(const Progress& progress);

  void Erase();

 private:
  const std::string hint_;
  absl::Time drawn_at_ = absl::InfinitePast();
  // What was last written, and how long it may go unrepeated.
  std::string shown_;
  absl::Time repeat_at_ = absl::InfinitePast();
};

}  // namespace kriger::cli

#endif  // KRIGER_CLI_LIVE_VIEW_H_
