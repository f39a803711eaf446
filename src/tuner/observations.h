#ifndef KRIGER_TUNER_OBSERVATIONS_H_
#define KRIGER_TUNER_OBSERVATIONS_H_

#include <cstdint>

#include "search/searcher.h"
#include "tuner/live_study.h"

namespace kriger::tuner {

// What a model may know of a trial that is not discarded. Needs the study's
// lock.
search::Observation ObservationOf(const LiveStudy& study, int64_t id);

// A STOPPED trial's value is final, or has been forecast.
void ObserveEarlyStop(const Objective& objective, const v1::Trial& trial,
                      search::Observation& observation);

// Sets the scores after the first, and the limited values.
void ObserveMetrics(const Criteria& criteria, const MetricMap& metrics,
                    search::Observation& observation);

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_OBSERVATIONS_H_
