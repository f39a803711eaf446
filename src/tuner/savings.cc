#include "tuner/savings.h"

#include <algorithm>
#include <cmath>

#include "base/numbers.h"
#include "base/proto_time.h"

namespace kriger::tuner {
namespace {

int64_t ToCount(double steps) {
  return std::llround(std::clamp(steps, 0.0, kMaxExactInteger));
}

}  // namespace

void SavingsTally::Count(const internal::TrialRecord& record, int direction) {
  const v1::Trial& trial = record.trial();
  const bool succeeded = trial.state() == v1::Trial::SUCCEEDED &&
                         trial.origin() != v1::Trial::ADDED;
  if (!succeeded && !trial.has_early_stop()) return;
  Sums& sums = succeeded ? succeeded_ : ended_early_;
  sums.trials += direction;
  sums.steps += direction * static_cast<double>(trial.step());
  for (const v1::Attempt& attempt : trial.attempts()) {
    if (attempt.number() <= record.forgotten_attempts()) continue;
    sums.time +=
        direction * (ToTime(attempt.end_time()) - ToTime(attempt.start_time()));
  }
}

std::optional<v1::Savings> SavingsTally::Savings() const {
  if (succeeded_.trials == 0 || ended_early_.trials == 0) return std::nullopt;
  const double ratio = 1.0 * ended_early_.trials / succeeded_.trials;
  v1::Savings savings;
  savings.set_trials(ended_early_.trials);
  savings.set_steps_spent(ToCount(succeeded_.steps + ended_early_.steps));
  savings.set_steps_saved(
      ToCount(ratio * succeeded_.steps - ended_early_.steps));
  SetDuration(succeeded_.time + ended_early_.time,
              savings.mutable_time_spent());
  SetDuration(std::max(ratio * succeeded_.time - ended_early_.time,
                       absl::ZeroDuration()),
              savings.mutable_time_saved());
  return savings;
}

}  // namespace kriger::tuner
