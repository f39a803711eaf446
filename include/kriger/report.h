// Reporting from a training program that Kriger launched.

#ifndef KRIGER_REPORT_H_
#define KRIGER_REPORT_H_

#include <cstdint>
#include <optional>

#include "kriger/value.h"

namespace kriger {

// Records `metrics` for the running trial, and returns true when the trial
// should stop: save what is worth keeping and exit with 0. Without a `step`,
// each metric takes the one after its highest so far.
//
//   if (kriger::Report({{"loss", loss}}, epoch)) break;
//
// Outside a trial it does nothing and returns false. It never fails, and waits
// three seconds at most: a report that cannot reach the server is kept in a
// file and counts all the same. Safe from any thread, and after fork.
bool Report(const Metrics& metrics, std::optional<int64_t> step = std::nullopt);

}  // namespace kriger

#endif  // KRIGER_REPORT_H_
