#include "executor/endings.h"

#include <csignal>

#include "base/text.h"

namespace kriger::executor {

using internal::Exit;

bool NeedsAccount(const Exit& recorded) {
  // A shell turns its child's signal into an exit code.
  const int signal =
      recorded.has_signal() ? recorded.signal() : recorded.exit_code() - 128;
  return recorded.cause() == Exit::LOST ||
         (recorded.cause() == Exit::ENDED &&
          (signal == SIGKILL || signal == SIGTERM));
}

Exit Reconcile(const std::optional<Exit>& recorded, const Exit& account) {
  if (recorded &&
      (!NeedsAccount(*recorded) || account.cause() == Exit::ENDED)) {
    return *recorded;
  }
  Exit exit = recorded.value_or(
      MakeExit(Exit::LOST, "its job has ended, and left no result"));
  if (account.cause() != Exit::ENDED) exit.set_cause(account.cause());
  if (!account.detail().empty()) exit.set_detail(ToUtf8(account.detail()));
  return exit;
}

}  // namespace kriger::executor
