#include "cli/slow_notice.h"

#include <utility>

#include "absl/time/time.h"
#include "cli/console.h"
#include "cli/signals.h"

namespace kriger::cli {
namespace {

constexpr absl::Duration kQuietTime = absl::Seconds(2);
constexpr absl::Duration kTick = absl::Milliseconds(100);

void NoteOnce(std::string& text) {
  if (!text.empty()) Note(std::exchange(text, ""));
}

}  // namespace

SlowNotice::SlowNotice(std::string activity, std::string on_interrupt)
    : activity_(std::move(activity)),
      on_interrupt_(std::move(on_interrupt)),
      thread_([this] { Run(); }) {}

void SlowNotice::Run() {
  for (absl::Duration waited; !is_over_.WaitForNotificationWithTimeout(kTick);
       waited += kTick) {
    if (waited >= kQuietTime) NoteOnce(activity_);
    if (WasInterrupted()) NoteOnce(on_interrupt_);
  }
}

}  // namespace kriger::cli
