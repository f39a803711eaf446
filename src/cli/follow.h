#ifndef KRIGER_CLI_FOLLOW_H_
#define KRIGER_CLI_FOLLOW_H_

#include "absl/time/time.h"
#include "cli/exit_code.h"
#include "client/connection.h"
#include "kriger/v1/study.pb.h"

namespace kriger::cli {

enum class OnInterrupt { kStopStudy, kDetach };

// Shows the study's progress on standard error until it ends, then prints its
// summary. A plain training run is shown by its log. Trials that ended before
// `since` are not announced.
Outcome Follow(client::Connection& connection, const v1::Study& study,
               absl::Time since, OnInterrupt on_interrupt);

// Prints the study's name, and how to follow it later.
Outcome Detach(const v1::Study& study);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_FOLLOW_H_
