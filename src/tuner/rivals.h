// A stopping rule sees the first objective alone. With other objectives or with
// limits, a trial that trails there may still be wanted.

#ifndef KRIGER_TUNER_RIVALS_H_
#define KRIGER_TUNER_RIVALS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "tuner/live_study.h"

namespace kriger::tuner {

// Why a running trial that the rule has found `hopeless` should go on. It goes
// on unless one feasible, finished trial is better in every objective than it
// can hope to be. Needs the study's lock.
std::optional<std::string> ReasonToSpare(const LiveStudy& study, int64_t id,
                                         const v1::StoppingDecision& hopeless);

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_RIVALS_H_
