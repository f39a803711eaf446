// The clouds' common machine types, as cores, memory and GPUs.

#ifndef KRIGER_STUDY_MACHINES_H_
#define KRIGER_STUDY_MACHINES_H_

#include <map>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "kriger/v1/config.pb.h"

namespace kriger {

// A user's own machine types, by name.
using Machines = std::map<std::string, v1::Resources>;

// What the built-in type of this name has, in any letter case. A quantity that
// the name does not tell is open.
std::optional<v1::Resources> BuiltInMachine(absl::string_view name);

// Whether `name` is one of Google's for a TPU or its host.
bool IsTpu(absl::string_view name);

}  // namespace kriger

#endif  // KRIGER_STUDY_MACHINES_H_
