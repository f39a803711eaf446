// What the engines that run programs have in common.

#ifndef KRIGER_EXECUTOR_ENGINE_TOOLS_H_
#define KRIGER_EXECUTOR_ENGINE_TOOLS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "executor/engine.h"
#include "os/files.h"
#include "os/spawn.h"

namespace kriger::executor {

// Holds an attempt's id in the environment of the programs that submit it, so
// that a later server can tell whether one is still at work.
inline constexpr char kSubmitsVariable[] = "KRIGER_SUBMITS";

struct ProgramResult {
  // 128 + N after signal N.
  int exit_code = 0;
  std::string output;
  std::string errors;

  bool ok() const { return exit_code == 0; }
  // The end of what it has said about its failure, as one line of UTF-8.
  std::string Complaint() const;
};

// Runs an engine's programs. Thread-safe.
class ProgramRunner {
 public:
  ProgramRunner();

  // FAILED_PRECONDITION if it cannot be started; UNAVAILABLE if it is still
  // running after `limit`, or is cut short.
  absl::StatusOr<ProgramResult> Run(const os::Command& command,
                                    absl::Duration limit) const;

  // Kills the programs that run now or later.
  void CutShort() const;

 private:
  os::Descriptor cut_;
};

// A copy of the program `supervisor` in `cache`, named by its contents. Other
// machines and containers run that one: it is in the home, and no upgrade
// replaces it.
absl::StatusOr<std::string> StableSupervisor(const std::string& supervisor,
                                             const std::string& cache);

// "kriger-STUDY-TRIAL-" and the start of the attempt's id: at most 52 small
// letters, digits and hyphens.
std::string JobName(const internal::Launch& launch);

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_ENGINE_TOOLS_H_
