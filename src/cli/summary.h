// What is printed when a study has ended, with exact values.

#ifndef KRIGER_CLI_SUMMARY_H_
#define KRIGER_CLI_SUMMARY_H_

#include <string>
#include <vector>

#include "kriger/v1/study.pb.h"

namespace kriger::cli {

std::string BestTrialText(const v1::Study& study, const v1::Trial& best);

// A table of these trials of the Pareto set, for standard output.
std::string ParetoTable(const v1::Study& study,
                        const std::vector<v1::Trial>& trials);

// How the study ended, and its best trial or the ids of its Pareto set. Failing
// that, it describes `run`, the only trial of a plain training run, if that is
// given.
std::string SummaryText(const v1::Study& study, const v1::Trial* run = nullptr);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_SUMMARY_H_
