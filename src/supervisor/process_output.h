#ifndef KRIGER_SUPERVISOR_PROCESS_OUTPUT_H_
#define KRIGER_SUPERVISOR_PROCESS_OUTPUT_H_

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "os/spawn.h"
#include "supervisor/attempt_log.h"
#include "supervisor/last_words.h"
#include "supervisor/metrics/metric_source.h"
#include "supervisor/terminal_lines.h"

namespace kriger::supervisor {

using MetricSources = std::vector<std::unique_ptr<MetricSource>>;

// The two streams of one command, which go to the log and to `sources`.
class ProcessOutput {
 public:
  // With a `label`, whole lines are logged, each after "[LABEL] ". `sources`
  // may be null.
  ProcessOutput(AttemptLog& log, const std::string& label,
                const MetricSources* sources);

  // Starts `command` with its streams connected, or both as one if `merged`.
  absl::StatusOr<pid_t> Spawn(const os::Command& command, bool merged);

  // Adds the descriptors that are readable when Collect has work.
  void ListDescriptors(std::vector<int>& fds) const;

  // Handles what has come, in bounded time.
  void Collect();

  // Handles all the rest, once the command has ended.
  void Drain();

  const LastWords& last_words() const { return last_words_; }

 private:
  // Whether there was anything to read.
  bool Read(Stream stream);

  AttemptLog& log_;
  const MetricSources* sources_;
  LastWords last_words_;
  std::array<os::Descriptor, 2> pipes_;
  // One for each stream, or none without a label.
  std::vector<TerminalLines> labellers_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_PROCESS_OUTPUT_H_
