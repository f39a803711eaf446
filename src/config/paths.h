// Makes the paths in a file absolute. An error's message is "cause; mend".

#ifndef KRIGER_CONFIG_PATHS_H_
#define KRIGER_CONFIG_PATHS_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "config/locator.h"
#include "config/node.h"
#include "kriger/v1/config.pb.h"

namespace kriger::config {

// `path` with a leading ~ expanded, and within the origin's folder if it is
// relative. A URI stays as it is.
absl::StatusOr<std::string> ResolveLocal(absl::string_view path,
                                         const Origin& origin);

// The same, but REMOTE:PATH stays too, unless there is such a file.
absl::StatusOr<std::string> ResolveLocation(absl::string_view location,
                                            const Origin& origin);

// Whether `text` is spelt as a path is, rather than as a name.
bool LooksLikePath(absl::string_view text);

bool IsCondaEnvironment(const std::string& folder);

// Each of these resolves the paths in what `locator` has at `key`.
void ResolveLocation(std::string& location, const std::string& key,
                     Locator& locator);
void ResolveEnvironment(v1::EnvironmentSpec& environment,
                        const std::string& key, Locator& locator);
void ResolveExecutor(v1::ExecutorSpec& executor, const std::string& key,
                     Locator& locator);
void ResolveWarmStart(v1::HyperparameterSpec& space, const std::string& key,
                      Locator& locator);
void ResolveJob(v1::JobSpec& job, const std::string& key, Locator& locator);
void ResolveRun(v1::RunSpec& run, Locator& locator);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_PATHS_H_
