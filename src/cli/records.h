// Trials and studies for other programs: JSON and CSV.

#ifndef KRIGER_CLI_RECORDS_H_
#define KRIGER_CLI_RECORDS_H_

#include <string>
#include <vector>

#include "kriger/v1/study.pb.h"

namespace kriger::cli {

// An object on one line.
std::string TrialJson(const v1::Trial& trial);

// An array with an object on each line, and a line end.
std::string TrialsJson(const std::vector<v1::Trial>& trials);
std::string StudiesJson(const std::vector<v1::Study>& studies);
std::string ConfirmationsJson(
    const v1::Study& study, const std::vector<v1::Confirmation>& confirmations);

// RFC 4180 with LF line ends: a heading, then a row for each trial.
std::string TrialsCsv(const v1::Study& study,
                      const std::vector<v1::Trial>& trials);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_RECORDS_H_
