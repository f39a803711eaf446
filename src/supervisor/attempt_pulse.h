// Lets a server on another machine of a shared home tell whether a local
// attempt's supervisor still runs.

#ifndef KRIGER_SUPERVISOR_ATTEMPT_PULSE_H_
#define KRIGER_SUPERVISOR_ATTEMPT_PULSE_H_

#include <memory>
#include <optional>
#include <string>

#include "os/pulse.h"
#include "supervisor/attempt_folder.h"

namespace kriger::supervisor {

// Keeps touching a file in `folder`, and sends this process SIGTERM once the
// attempt has been given up and removed. Null if the file cannot be made.
std::unique_ptr<os::Pulse> StartPulse(const AttemptFolder& folder);

// The host of the attempt's supervisor, if that is another than this one.
std::optional<std::string> OtherHostOf(const AttemptFolder& folder);

// `watch` is kept between the calls for one attempt.
bool HasPulse(const AttemptFolder& folder, os::PulseWatch& watch);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_ATTEMPT_PULSE_H_
