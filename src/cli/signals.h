#ifndef KRIGER_CLI_SIGNALS_H_
#define KRIGER_CLI_SIGNALS_H_

namespace kriger::cli {

// Makes Ctrl-C and SIGTERM a request that the program polls for. A second one
// ends it, with exit code 130, whatever it is waiting for.
void CatchInterrupts();

bool WasInterrupted();

// Makes writing to a closed pipe an error rather than the end of the program.
void IgnoreClosedPipes();

// Clears a terminal from the cursor's row down. Without the space, tmux would
// take this for `clear` in the top row, and copy the view to its history.
inline constexpr char kEraseView[] = "\r \x1b[J\r";

// Makes Ctrl-Z clear the terminal below the cursor, where the live view is.
void ClearScreenOnSuspend();

// Undoes what a parent may have left: ignored and blocked signals.
void ResetSignals();

}  // namespace kriger::cli

#endif  // KRIGER_CLI_SIGNALS_H_
