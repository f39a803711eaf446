#ifndef KRIGER_SUPERVISOR_TRIAL_OUTPUT_H_
#define KRIGER_SUPERVISOR_TRIAL_OUTPUT_H_

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "kriger/internal/attempt.pb.h"
#include "os/spawn.h"
#include "supervisor/attempt_folder.h"
#include "supervisor/last_words.h"
#include "supervisor/log_writer.h"
#include "supervisor/metrics/metric_source.h"

namespace kriger::supervisor {

// All that comes out of a trial: its two streams, which go to the log, and its
// metrics, which go to a sink.
class TrialOutput {
 public:
  // Also makes the folders and files that this needs.
  static absl::StatusOr<std::unique_ptr<TrialOutput>> Open(
      const internal::Launch& launch, const AttemptFolder& folder,
      const ReportSink& sink);

  // Starts `command` with its streams and metric files connected.
  absl::StatusOr<pid_t> Spawn(os::Command command);

  // Readable when Collect has work; negative once the stream is closed.
  int fd(Stream stream) const {
    return pipes_[static_cast<size_t>(stream)].get();
  }

  // Handles what has come, in bounded time.
  void Collect(absl::Duration now);

  // Handles all the rest, once the trial has ended.
  void Drain();

  const LastWords& last_words() const { return last_words_; }
  const LogWriter& log() const { return log_; }

 private:
  explicit TrialOutput(os::Descriptor log) : log_(std::move(log)) {}

  // Whether there was anything to read.
  bool Read(Stream stream);

  LogWriter log_;
  LastWords last_words_;
  std::array<os::Descriptor, 2> pipes_;
  std::vector<std::unique_ptr<MetricSource>> sources_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_TRIAL_OUTPUT_H_
