// What the reruns of a study's best trials have shown. Needs the study's lock.

#ifndef KRIGER_TUNER_CONFIRMATIONS_H_
#define KRIGER_TUNER_CONFIRMATIONS_H_

#include "kriger/v1/service.pb.h"
#include "tuner/live_study.h"

namespace kriger::tuner {

v1::ListConfirmationsResponse SummarizeConfirmations(const LiveStudy& study);

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_CONFIRMATIONS_H_
