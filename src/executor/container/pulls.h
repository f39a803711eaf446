#ifndef KRIGER_EXECUTOR_CONTAINER_PULLS_H_
#define KRIGER_EXECUTOR_CONTAINER_PULLS_H_

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "executor/engine.h"

namespace kriger::executor {

inline constexpr absl::Duration kPullLimit = absl::Hours(6);

// How to get one image.
struct Pull {
  // Pulls with the same key are one.
  std::string key;
  std::string image;
  std::function<absl::Status()> run;
};

// Pulls images in the background, each once for all who wait. Thread-safe.
class Pulls {
 public:
  // Waits for the pulls, so cut their programs short first.
  ~Pulls() { Close(); }

  // An attempt's `state_changed` is called when its pull has ended.
  void Connect(const EngineEvents& events) { on_end_ = events.state_changed; }
  void Close();

  // Starts or joins the pull, and gives its result. While there is none:
  // UNAVAILABLE, and the attempt asks again.
  absl::Status ForAttempt(const Pull& pull, const std::string& attempt_id);

  // At submission: waits long enough to hear of an image that cannot be had. A
  // pull that takes longer goes on, and is no error.
  absl::Status ForCheck(const Pull& pull);

 private:
  struct Entry {
    std::thread thread;
    std::optional<absl::Status> result;
    // Those who have not had the result. Anyone else has it tried again.
    std::set<std::string> waiters;
  };

  std::optional<absl::Status> Await(const Pull& pull, const std::string& waiter,
                                    absl::Duration patience);
  void Run(const Pull& pull, Entry& entry);

  std::function<void(const std::string&)> on_end_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::map<std::string, Entry> entries_;
  bool is_closed_ = false;
};

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_CONTAINER_PULLS_H_
