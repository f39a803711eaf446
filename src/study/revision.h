// What may change in a study's config once it has trials, and what has.

#ifndef KRIGER_STUDY_REVISION_H_
#define KRIGER_STUDY_REVISION_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "kriger/v1/config.pb.h"

namespace kriger {

// Gives `job` those keys of `other` that are set there and may change. Returns
// the other keys that are set there and differ.
std::vector<std::string> TakeEditableKeys(const v1::JobSpec& other,
                                          v1::JobSpec& job);

// INVALID_ARGUMENT if `next` changes what would make the trials so far
// meaningless, or what was settled at submission. Both are normalized.
absl::Status CheckRevision(const v1::StudyConfig& present,
                           const v1::StudyConfig& next);

// Whether the two have the same parameters and parameterConstraints.
bool HaveSameSpace(const v1::HyperparameterSpec& a,
                   const v1::HyperparameterSpec& b);

// Each difference on a line, such as "params.lr.maxValue: 0.1 -> 1".
std::vector<std::string> DescribeChanges(const v1::StudyConfig& present,
                                         const v1::StudyConfig& next);

}  // namespace kriger

#endif  // KRIGER_STUDY_REVISION_H_
