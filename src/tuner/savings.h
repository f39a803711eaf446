#ifndef KRIGER_TUNER_SAVINGS_H_
#define KRIGER_TUNER_SAVINGS_H_

#include <cstdint>
#include <optional>

#include "absl/time/time.h"
#include "kriger/internal/records.pb.h"
#include "kriger/v1/study.pb.h"

namespace kriger::tuner {

// Running sums from which a study's v1::Savings follow.
class SavingsTally {
 public:
  // Counts a trial in (+1) or out (-1).
  void Count(const internal::TrialRecord& record, int direction);

  std::optional<v1::Savings> Savings() const;

 private:
  struct Sums {
    int32_t trials = 0;
    // A double, since a script may number its steps as high as it likes.
    double steps = 0;
    absl::Duration time;
  };

  Sums succeeded_;
  Sums ended_early_;
};

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_SAVINGS_H_
