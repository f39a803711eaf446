// Trials and studies in rows and columns.

#ifndef KRIGER_CLI_TABLES_H_
#define KRIGER_CLI_TABLES_H_

#include <vector>

#include "absl/time/time.h"
#include "cli/layout.h"
#include "kriger/v1/study.pb.h"

namespace kriger::cli {

// Whether a table of trials has the metrics other than the objective.
enum class OtherMetrics { kHidden, kShown };

// A star marks the study's best trial, or those of its Pareto set.
std::vector<Line> TrialTable(const v1::Study& study,
                             const std::vector<v1::Trial>& trials,
                             OtherMetrics other_metrics, absl::Time now,
                             int width);

std::vector<Line> StudyTable(const std::vector<v1::Study>& studies, int width);

// For each trial that has been rerun: its first result, and the reruns' means.
// `trials` are all the study's.
std::vector<Line> ConfirmationTable(
    const v1::Study& study, const std::vector<v1::Confirmation>& confirmations,
    const std::vector<v1::Trial>& trials, int width);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_TABLES_H_
