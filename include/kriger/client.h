// Ask and tell: a C++ program evaluates the trials of a study on a server.
//
//   kriger::Client client = kriger::Client::Connect().value();
//   kriger::Study study = client.CreateStudyFromFile("config.yaml").value();
//   while (std::optional<kriger::Trial> trial = study.Ask().value()) {
//     const double x = std::get<double>(trial->params().at("x"));
//     trial->Complete({{"loss", x * x}}).value();
//   }
//
// Calls outlast a restart of the server, and take effect once. A Client and a
// Study can be copied and shared between threads, and a Study or a Trial may
// outlive its Client. None of them may be used in the child of a fork.

#ifndef KRIGER_CLIENT_H_
#define KRIGER_CLIENT_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kriger/value.h"

namespace kriger {

enum class TrialState {
  kQueued,
  kRunning,
  kSucceeded,
  kStopped,  // Ended early by a rule.
  kFailed,
  kCancelled,
};

// A trial as the server knew it at one moment.
struct TrialInfo {
  int64_t id = 0;
  TrialState state = TrialState::kQueued;
  Params params;
  std::optional<double> objective;
  // Final values; while it runs, the values so far.
  Metrics metrics;
  // The highest step of the objective.
  std::optional<int64_t> step;
  // Why it failed, stopped or waits.
  std::string reason;
  // Empty unless Kriger launched the trial.
  std::string directory;
  bool discarded = false;
  // As given when the run was enqueued.
  std::string name;
  std::string description;
  // Of the code that it ran, if that came from git.
  std::string source_commit;
  // Where `directory` was uploaded to, if it was.
  std::string output_uri;
  // The path or URI of its model, once an attempt has ended.
  std::string model_uri;
  // The metricConstraints that it breaks, in words; empty if it is feasible.
  std::vector<std::string> violations;
  // For a rerun by `kriger confirm`: the trial that it repeats.
  std::optional<int64_t> confirms;
};

// A trial that this program has taken on. Its lease is renewed in the
// background until it ends; destroying it before then releases it. Use it from
// one thread at a time.
class Trial {
 public:
  Trial(Trial&&) noexcept;
  Trial& operator=(Trial&&) noexcept;
  ~Trial();

  int64_t id() const;
  const Params& params() const;
  // For random number generators: 0 to 2^31 - 1.
  int64_t seed() const;

  // Records values so far. True means that the trial should stop: Complete it
  // now. Without a `step`, each metric takes the one after its highest.
  absl::StatusOr<bool> Report(const Metrics& metrics,
                              std::optional<int64_t> step = std::nullopt);

  // Ends the trial with what was reported, and these last values.
  absl::StatusOr<TrialInfo> Complete(
      const Metrics& metrics = {}, std::optional<int64_t> step = std::nullopt);

  // Ends the trial as failed, which steers the search away from it.
  absl::StatusOr<TrialInfo> Fail(const std::string& reason);

  // Puts the trial back in the queue, for the next Ask.
  absl::Status Release();

 private:
  friend class Study;
  class Impl;
  explicit Trial(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

class Study {
 public:
  const std::string& name() const;
  // What the server had to say about the config when it made the study.
  const std::vector<std::string>& warnings() const;

  // The next trial, or nothing once the study has no more to give.
  absl::StatusOr<std::optional<Trial>> Ask() const;

  // Queues a trial with these parameters; those left out take their defaults.
  absl::StatusOr<TrialInfo> Enqueue(const Params& params) const;

  // Records a result from elsewhere.
  absl::StatusOr<TrialInfo> AddTrial(const Params& params,
                                     const Metrics& metrics) const;

  // By ascending id.
  absl::StatusOr<std::vector<TrialInfo>> Trials() const;

  // Nothing while no trial can win. With several objectives, the first of
  // BestTrials.
  absl::StatusOr<std::optional<TrialInfo>> Best() const;

  // With several objectives the Pareto set, best in the first objective first.
  absl::StatusOr<std::vector<TrialInfo>> BestTrials() const;

  // Edits the config, as `kriger update --set KEY=VALUE` does, and says what
  // has changed.
  absl::StatusOr<std::vector<std::string>> Update(
      const std::vector<std::string>& settings) const;

  // Returns once the study has ended. One that has failed, was stopped, or has
  // no result because trials were cancelled is ABORTED, with the reason; one
  // that outlasts `timeout`, DEADLINE_EXCEEDED.
  absl::Status Wait(
      std::optional<std::chrono::milliseconds> timeout = std::nullopt) const;

  // Copies a trial's model into `folder`. If a file there has other contents,
  // that is ALREADY_EXISTS, and nothing is written.
  absl::Status DownloadModel(int64_t trial_id, const std::string& folder) const;

 private:
  friend class Client;
  struct Impl;
  explicit Study(std::shared_ptr<const Impl> impl);

  std::shared_ptr<const Impl> impl_;
};

struct ClientOptions {
  // HOST:PORT or unix:PATH. When empty, $KRIGER_ADDRESS; failing that, the
  // server of $KRIGER_HOME, which is started if none runs.
  std::string address;
  // When empty, $KRIGER_TOKEN.
  std::string token;
  // How soon after this program's death its trials go to other clients.
  std::chrono::milliseconds lease = std::chrono::minutes(1);
  // How long a call waits for a server that has gone away.
  std::chrono::milliseconds patience = std::chrono::minutes(2);
};

struct StudyOptions {
  // Overrides the config's name.
  std::string name;
  // Takes the study of that name, if it has the same space and objective.
  bool exist_ok = false;
};

class Client {
 public:
  // Returns once a server has answered.
  static absl::StatusOr<Client> Connect(const ClientOptions& options = {});

  // `config` is YAML or JSON text. A bad one is INVALID_ARGUMENT, with a line
  // for each error, and a name that is taken is ALREADY_EXISTS.
  absl::StatusOr<Study> CreateStudy(const std::string& config,
                                    const StudyOptions& options = {}) const;
  absl::StatusOr<Study> CreateStudyFromFile(
      const std::string& path, const StudyOptions& options = {}) const;

  absl::StatusOr<Study> GetStudy(const std::string& name) const;

  // Keeps the trials' folders.
  absl::Status DeleteStudy(const std::string& name) const;

 private:
  friend class Study;
  friend class Trial;
  struct Impl;
  explicit Client(std::shared_ptr<Impl> impl);

  // `path` is absolute or empty.
  absl::StatusOr<Study> Create(const std::string& config,
                               const std::string& path,
                               const StudyOptions& options) const;

  std::shared_ptr<Impl> impl_;
};

}  // namespace kriger

#endif  // KRIGER_CLIENT_H_
