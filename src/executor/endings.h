// How an attempt has ended, by its supervisor's and its engine's accounts.

#ifndef KRIGER_EXECUTOR_ENDINGS_H_
#define KRIGER_EXECUTOR_ENDINGS_H_

#include <optional>

#include "kriger/internal/attempt.pb.h"
#include "supervisor/exits.h"

namespace kriger::executor {

using supervisor::MakeExit;

// Whether a signal from outside may be behind it, which only the engine can
// explain.
bool NeedsAccount(const internal::Exit& recorded);

// `recorded` is the supervisor's, if it has left one, and `account` is as in
// JobState::ending.
internal::Exit Reconcile(const std::optional<internal::Exit>& recorded,
                         const internal::Exit& account);

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_ENDINGS_H_
