#ifndef KRIGER_SERVER_CALL_THREADS_H_
#define KRIGER_SERVER_CALL_THREADS_H_

#include <grpcpp/completion_queue.h>
#include <pthread.h>

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace kriger::server {

// A tag in the completion queue. Its argument is gRPC's `ok`.
using Event = std::function<void(bool)>;

// The threads that take events from a server's completion queue.
//
// Waking a thread costs more than most handlers do, so the thread that reads a
// request also answers it. A handler may block, so others always stand by;
// their number grows to the most handlers that have blocked at once.
class CallThreads {
 public:
  explicit CallThreads(std::unique_ptr<grpc::ServerCompletionQueue> queue);
  CallThreads(const CallThreads&) = delete;
  CallThreads& operator=(const CallThreads&) = delete;
  // No Use may be left.
  ~CallThreads();

  grpc::ServerCompletionQueue* queue() const { return queue_.get(); }

  // Keeps the queue open: gRPC aborts on an operation for a closed one.
  class Use {
   public:
    explicit Use(CallThreads& threads);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

   private:
    CallThreads& threads_;
  };

  // Returns once no Use is left, which takes the server's shutdown.
  void AwaitUnused();

  // For an Event to call, as its last act, with work that may block.
  void RunHandler(const std::function<void()>& handler);

 private:
  // Needs mutex_.
  void AddListener();
  void Listen();

  const std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::mutex mutex_;
  std::condition_variable recalled_;
  std::condition_variable unused_;
  std::vector<pthread_t> threads_;
  // Threads that are neither in a handler nor resting.
  int listeners_ = 0;
  int resting_ = 0;
  // Resting threads that are to listen again, and already count as listeners.
  int recalls_ = 0;
  int uses_ = 0;
  bool closed_ = false;
};

}  // namespace kriger::server

#endif  // KRIGER_SERVER_CALL_THREADS_H_
