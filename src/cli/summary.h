// What is printed when a study has ended, with exact values.

#ifndef KRIGER_CLI_SUMMARY_H_
#define KRIGER_CLI_SUMMARY_H_

#include <string>

#include "kriger/v1/study.pb.h"

namespace kriger::cli {

// The study's best trial, which it must have.
std::string BestTrialText(const v1::Study& study);

// How the study ended, and its best trial. Failing that, it describes `run`,
// the only trial of a plain training run, if that is given.
std::string SummaryText(const v1::Study& study, const v1::Trial* run = nullptr);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_SUMMARY_H_
