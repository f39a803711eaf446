// Starting programs in a known state.

#ifndef KRIGER_OS_SPAWN_H_
#define KRIGER_OS_SPAWN_H_

#include <sys/types.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "os/environment.h"
#include "os/files.h"

namespace kriger::os {

struct Command {
  // The first is the program, looked up on the PATH of `environment`.
  std::vector<std::string> arguments;
  Environment environment;
  std::string working_dir = "/";
  // The descriptor that it reads, instead of /dev/null.
  int input = -1;
};

struct Pipe {
  // Never blocks.
  Descriptor read_end;
  Descriptor write_end;
};

absl::StatusOr<Pipe> MakePipe();

// The error that Spawn would give for the folder or for finding the program.
absl::Status CheckRunnable(const Command& command);

// Starts `command` in a process group of its own, with `out` and `err` as its
// output, no descriptor but those and its input, and no signal blocked or
// ignored. An error names the program or the folder, and the cause.
absl::StatusOr<pid_t> Spawn(const Command& command, int out, int err);

// Runs `command` and returns its output, both streams together. It is an error,
// quoting the output, if it fails or is still running after `limit`.
absl::StatusOr<std::string> RunForOutput(const Command& command,
                                         absl::Duration limit);

// Such as "SIGKILL"; empty for a signal that seldom ends a process.
std::string SignalName(int number);

}  // namespace kriger::os

#endif  // KRIGER_OS_SPAWN_H_
