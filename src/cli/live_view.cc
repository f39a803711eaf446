#include "cli/live_view.h"

#include <unistd.h>

#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "cli/console.h"
#include "cli/signals.h"
#include "os/files.h"

namespace kriger::cli {
namespace {

constexpr absl::Duration kFrameTime = absl::Milliseconds(200);
constexpr char kClearLineEnd[] = "\x1b[K";
constexpr char kClearBelow[] = "\x1b[J";

bool Write(absl::string_view bytes) {
  return os::WriteAll(STDERR_FILENO, bytes, "the terminal").ok();
}

// A background job would draw over the shell's prompt.
bool IsInBackground() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

// The window less the cursor's row, and less the last column, writing to which
// makes some terminals wrap.
Screen Usable(Screen screen) {
  screen.columns -= 1;
  screen.rows -= 1;
  return screen;
}

}  // namespace

LiveView::LiveView(std::string hint) : hint_(std::move(hint)) {
  ClearScreenOnSuspend();
}

bool LiveView::Refresh(const Progress& progress) {
  const absl::Time now = absl::Now();
  if (absl::AbsDuration(now - drawn_at_) < kFrameTime || IsInBackground())
    return true;
  drawn_at_ = now;
  const std::optional<Screen> window = FindScreen(STDERR_FILENO);
  if (!window) return false;

  const Screen screen = Usable(*window);
  const std::vector<Line> frame = progress.Frame(screen, now, hint_);
  std::string bytes = absl::StrCat("\r", kClearLineEnd);
  for (const Line& line : frame) {
    absl::StrAppend(&bytes, "\r\n", Render(line, screen), kClearLineEnd);
  }
  absl::StrAppend(&bytes, kClearBelow, "\r");
  if (!frame.empty()) absl::StrAppend(&bytes, "\x1b[", frame.size(), "A");

  // An unchanged frame is still repeated, in case something wrote over it.
  if (bytes == shown_ && now < repeat_at_) return true;
  shown_ = std::move(bytes);
  repeat_at_ = now + absl::Seconds(1);
  return Write(shown_);
}

void LiveView::Finish(const Progress& progress) {
  Erase();
  const std::optional<Screen> window = FindScreen(STDERR_FILENO);
  if (!window || IsInBackground()) return;
  const Screen screen = Usable(*window);
  Write(absl::StrCat(
      "\n", RenderAll(progress.Frame(screen, absl::Now(), hint_), screen),
      "\n"));
}

void LiveView::Erase() {
  if (!shown_.empty() && !IsInBackground()) Write(kEraseView);
  shown_.clear();
}

}  // namespace kriger::cli
