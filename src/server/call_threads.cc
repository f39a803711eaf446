#include "server/call_threads.h"

#include <utility>

namespace kriger::server {
namespace {

// One thread of the process at a time polls the sockets, and it passes that job
// to a listener on its own queue if there is one. Otherwise a thread of gRPC's
// takes it, and has to wake one of ours for every request.
constexpr int kLeastListeners = 2;
// Listeners take turns, so with more of them each would run on a cold cache.
constexpr int kMostListeners = 4;

}  // namespace

CallThreads::CallThreads(std::unique_ptr<grpc::ServerCompletionQueue> queue)
    : queue_(std::move(queue)) {
  const std::lock_guard lock(mutex_);
  for (int i = 0; i <= kLeastListeners; ++i) AddListener();
}

CallThreads::~CallThreads() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  lock.unlock();
  recalled_.notify_all();
  queue_->Shutdown();
  for (const pthread_t thread : threads_) pthread_join(thread, nullptr);
}

CallThreads::Use::Use(CallThreads& threads) : threads_(threads) {
  const std::lock_guard lock(threads_.mutex_);
  ++threads_.uses_;
}

CallThreads::Use::~Use() {
  const std::lock_guard lock(threads_.mutex_);
  if (--threads_.uses_ == 0) threads_.unused_.notify_one();
}

void CallThreads::AwaitUnused() {
  std::unique_lock lock(mutex_);
  unused_.wait(lock, [this] { return uses_ == 0; });
}

void CallThreads::RunHandler(const std::function<void()>& handler) {
  std::unique_lock lock(mutex_);
  if (--listeners_ < kLeastListeners) AddListener();
  lock.unlock();
  handler();
  lock.lock();
  if (listeners_ < kMostListeners) {
    ++listeners_;
    return;
  }
  ++resting_;
  recalled_.wait(lock, [this] { return recalls_ > 0 || closed_; });
  --recalls_;
}

void CallThreads::AddListener() {
  if (resting_ > 0) {
    --resting_;
    ++recalls_;
    ++listeners_;
    recalled_.notify_one();
    return;
  }
  const auto listen = [](void* self) -> void* {
    static_cast<CallThreads*>(self)->Listen();
    return nullptr;
  };
  // At the limit on threads, calls wait for a handler to end.
  if (pthread_t thread; pthread_create(&thread, nullptr, listen, this) == 0) {
    threads_.push_back(thread);
    ++listeners_;
  }
}

void CallThreads::Listen() {
  void* tag = nullptr;
  bool ok = false;
  while (queue_->Next(&tag, &ok)) {
    // A copy, since an event may destroy the call that holds it.
    const Event event = *static_cast<Event*>(tag);
    event(ok);
  }
}

}  // namespace kriger::server
