#ifndef KRIGER_SUPERVISOR_RELAY_FETCH_H_
#define KRIGER_SUPERVISOR_RELAY_FETCH_H_

#include <string>

#include "absl/status/statusor.h"
#include "kriger/internal/attempt.pb.h"
#include "supervisor/attempt_folder.h"
#include "supervisor/relay/link.h"

namespace kriger::supervisor {

// Brings an attempt's shipments to the site, and gives its launch, which it
// does not write. `root` takes the place of os::kSiteRoot, and must need no
// quoting. It may be repeated until the launch is written.
absl::StatusOr<internal::Launch> Fetch(Link& link, const AttemptFolder& folder,
                                       const std::string& root);

// How an attempt ends that `error` has kept from the site.
internal::Exit NotFetched(const absl::Status& error);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_FETCH_H_
