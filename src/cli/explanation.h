// What `kriger explain` prints.

#ifndef KRIGER_CLI_EXPLANATION_H_
#define KRIGER_CLI_EXPLANATION_H_

#include <string>
#include <vector>

#include "kriger/v1/insight.pb.h"
#include "kriger/v1/study.pb.h"

namespace kriger::cli {

// How the trial went, and what the stopping rule made of it on the way. It must
// come from GetTrial.
std::string TrialExplanation(const v1::Study& study, const v1::Trial& trial);

// The study's summary, and then a section for each thing that can be said of
// it.
std::string StudyExplanation(const v1::Study& study,
                             const std::vector<v1::Trial>& trials,
                             const std::vector<v1::Explanation>& explanations);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_EXPLANATION_H_
