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

// A star marks the study's best trial.
std::vector<Line> TrialTable(const v1::Study& study,
                             const std::vector<v1::Trial>& trials,
                             OtherMetrics other_metrics, absl::Time now,
                             int width);

std::vector<Line> StudyTable(const std::vector<v1::Study>& studies, int width);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_TABLES_H_
