#include "executor/container/pulls.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace kriger::executor {
namespace {

constexpr absl::Duration kCheckPatience = absl::Seconds(10);

}  // namespace

void Pulls::Close() {
  std::vector<std::thread> threads;
  {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    for (auto& [key, entry] : entries_) {
      if (entry.thread.joinable()) threads.push_back(std::move(entry.thread));
    }
  }
  for (std::thread& thread : threads) thread.join();
}

absl::Status Pulls::ForAttempt(const Pull& pull,
                               const std::string& attempt_id) {
  return Await(pull, attempt_id, absl::ZeroDuration())
      .value_or(absl::UnavailableError("pulling " + ToUtf8(pull.image)));
}

absl::Status Pulls::ForCheck(const Pull& pull) {
  return Await(pull, "", kCheckPatience).value_or(absl::OkStatus());
}

std::optional<absl::Status> Pulls::Await(const Pull& pull,
                                         const std::string& waiter,
                                         absl::Duration patience) {
  // An earlier try's thread may still be telling its waiters.
  std::thread earlier;
  std::unique_lock lock(mutex_);
  if (is_closed_) return absl::UnavailableError("the server is shutting down");
  Entry& entry = entries_[pull.key];
  // An image that was pulled is only asked for again once it has been removed.
  if (!entry.thread.joinable() ||
      (entry.result && !entry.waiters.contains(waiter))) {
    entry.result.reset();
    earlier = std::exchange(
        entry.thread, std::thread(&Pulls::Run, this, pull, std::ref(entry)));
  }
  if (!waiter.empty()) entry.waiters.insert(waiter);
  ended_.wait_for(lock, absl::ToChronoNanoseconds(patience),
                  [&] { return entry.result.has_value(); });
  std::optional<absl::Status> result = entry.result;
  if (result) entry.waiters.erase(waiter);
  lock.unlock();
  if (earlier.joinable()) earlier.join();
  return result;
}

void Pulls::Run(const Pull& pull, Entry& entry) {
  absl::Status status = pull.run();
  if (!status.ok()) {
    status = {status.code(), absl::StrCat("cannot pull ", ToUtf8(pull.image),
                                          ": ", status.message())};
  }
  std::set<std::string> waiters;
  {
    const std::lock_guard lock(mutex_);
    entry.result = status;
    waiters = status.ok() ? std::exchange(entry.waiters, {}) : entry.waiters;
  }
  ended_.notify_all();
  for (const std::string& id : waiters) on_end_(id);
}

}  // namespace kriger::executor
