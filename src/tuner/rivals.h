// A stopping rule sees the first objective alone. With other objectives or with
// limits, a trial that trails there may still be wanted.

#ifndef KRIGER_TUNER_RIVALS_H_
#define KRIGER_TUNER_RIVALS_H_

#include <cstdint>

#include "tuner/live_study.h"

namespace kriger::tuner {

// Spares a running trial that the rule would stop, or gives the reason that
// holds for all its metrics. A hopeless one goes on unless it is stuck outside
// a limit, or one feasible, finished trial is better in every objective than it
// can hope to be. One on a plateau goes on while another metric improves.
// Needs the study's lock.
void ReviewVerdict(const LiveStudy& study, int64_t id,
                   v1::StoppingDecision& verdict);

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_RIVALS_H_
