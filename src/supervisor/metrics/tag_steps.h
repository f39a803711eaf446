#ifndef KRIGER_SUPERVISOR_METRICS_TAG_STEPS_H_
#define KRIGER_SUPERVISOR_METRICS_TAG_STEPS_H_

#include <algorithm>
#include <cstdint>
#include <optional>

namespace kriger::supervisor {

// The steps of one metric, in a format that has 0 both for step 0 and for no
// step.
class TagSteps {
 public:
  // Nothing means the step after the highest.
  std::optional<int64_t> Next(int64_t written) {
    if (written == 0 && !has_real_steps_) return highest_ = zeros_++;
    has_real_steps_ = true;
    // After 0, 0, 0 became 0, 1, 2, a real step 1 must not fall behind them.
    if (written == 0 || (zeros_ > 1 && written <= highest_)) {
      ++highest_;
      return std::nullopt;
    }
    highest_ = std::max(highest_, written);
    return written;
  }

  int64_t highest() const { return highest_; }

 private:
  int64_t zeros_ = 0;
  int64_t highest_ = 0;
  bool has_real_steps_ = false;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_METRICS_TAG_STEPS_H_
