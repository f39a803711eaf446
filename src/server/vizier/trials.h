// A trial as Vizier has it, and as Kriger does.

#ifndef KRIGER_SERVER_VIZIER_TRIALS_H_
#define KRIGER_SERVER_VIZIER_TRIALS_H_

#include <string>

#include "absl/status/statusor.h"
#include "server/vizier/studies.h"
#include "study/values.h"

namespace kriger::server::vizier {

// `trial` is as GetTrial gives it, with its curves.
wire::Trial ToWire(const std::string& parent,
                   const v1::HyperparameterSpec& space, const v1::Trial& trial,
                   bool is_stopping);

absl::StatusOr<ParamMap> ParamsOf(const v1::HyperparameterSpec& space,
                                  const wire::Trial& trial);

// A step_count of 0 cannot be told from none. So it is step 0 in a trial's
// first measurement, and later the step after the last.
absl::StatusOr<v1::Measurement> MeasurementOf(
    const wire::Measurement& measurement, bool is_first);

}  // namespace kriger::server::vizier

#endif  // KRIGER_SERVER_VIZIER_TRIALS_H_
