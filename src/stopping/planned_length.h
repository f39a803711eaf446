#ifndef KRIGER_STOPPING_PLANNED_LENGTH_H_
#define KRIGER_STOPPING_PLANNED_LENGTH_H_

#include <optional>
#include <set>
#include <string>

#include "stopping/sketch.h"
#include "study/values.h"

namespace kriger::stopping {

// Notices a tuned number of epochs: a parameter that has equalled the length of
// every finished trial. The rules know only the usual length, by which a long
// trial seems to lag and a short one to have far to go.
class PlannedLength {
 public:
  void AddFinished(const ParamMap& params, const Place& end);

  // Why a trial that has come so far must not be called hopeless, if so.
  std::optional<std::string> ReasonToSpare(const ParamMap& params,
                                           const Place& here) const;

 private:
  // Unset until a trial has finished.
  std::optional<std::set<std::string>> names_;
  double longest_ = 0;
};

}  // namespace kriger::stopping

#endif  // KRIGER_STOPPING_PLANNED_LENGTH_H_
