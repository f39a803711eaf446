#ifndef KRIGER_SUPERVISOR_METRICS_EVENTS_EVENT_SEARCH_H_
#define KRIGER_SUPERVISOR_METRICS_EVENTS_EVENT_SEARCH_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "kriger/internal/attempt.pb.h"

namespace kriger::supervisor {

// All event files in a folder, at any depth. No link is followed.
std::vector<std::string> FindAllEventFiles(const std::string& root);

// Some of those in folders that may be vast, for about the cost of listing
// `budget` names. It looks first where something has changed `since`.
std::vector<std::string> FindSomeEventFiles(
    const std::vector<std::string>& roots, absl::Time since, int64_t budget);

// The real paths of the existing folders that the chief's arguments name.
std::vector<std::string> FoldersInArguments(const internal::Launch& launch);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_METRICS_EVENTS_EVENT_SEARCH_H_
