// Answers calls of gRPC's asynchronous API with plain, blocking handlers.
//
// Each object here is one call. It waits for its request, makes its successor,
// and deletes itself once gRPC has given back its last tag.

#ifndef KRIGER_SERVER_CALLS_H_
#define KRIGER_SERVER_CALLS_H_

#include <grpcpp/server_context.h>
#include <grpcpp/support/async_stream.h>
#include <grpcpp/support/async_unary_call.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

#include "server/call_threads.h"
#include "tuner/stream.h"

namespace kriger::server {

// What all calls of one RPC share.
template <typename Request, typename Writer, typename Output>
struct Method {
  CallThreads& threads;
  // The service's Request... function.
  std::function<void(grpc::ServerContext*, Request*, Writer*, Event*)> await;
  std::function<grpc::Status(const grpc::ServerContext&, const Request&,
                             Output&)>
      handle;
};

template <typename Request, typename Writer>
class Call;

// A call with one response.
template <typename Request, typename Response>
class Call<Request, grpc::ServerAsyncResponseWriter<Response>> {
 public:
  using Writer = grpc::ServerAsyncResponseWriter<Response>;
  using Rpc = Method<Request, Writer, Response>;

  static void Await(std::shared_ptr<const Rpc> rpc) {
    auto* call = new Call(std::move(rpc));
    call->rpc_->await(&call->context_, &call->request_, &call->writer_,
                      &call->arrived_);
  }

 private:
  explicit Call(std::shared_ptr<const Rpc> rpc)
      : rpc_(std::move(rpc)), use_(rpc_->threads) {}

  void Answer(bool has_arrived) {
    if (!has_arrived) {
      delete this;
      return;
    }
    Await(rpc_);
    rpc_->threads.RunHandler([this] {
      Response response;
      const grpc::Status status = rpc_->handle(context_, request_, response);
      writer_.Finish(response, status, &finished_);
    });
  }

  const std::shared_ptr<const Rpc> rpc_;
  const CallThreads::Use use_;
  grpc::ServerContext context_;
  Request request_;
  Writer writer_{&context_};
  Event arrived_ = [this](bool ok) { Answer(ok); };
  Event finished_ = [this](bool /*ok*/) { delete this; };
};

// A call with a stream of them.
template <typename Request, typename Response>
class Call<Request, grpc::ServerAsyncWriter<Response>> {
 public:
  using Writer = grpc::ServerAsyncWriter<Response>;
  using Rpc = Method<Request, Writer, const tuner::Stream<Response>>;

  static void Await(std::shared_ptr<const Rpc> rpc) {
    auto* call = new Call(std::move(rpc));
    call->context_.AsyncNotifyWhenDone(&call->closed_);
    call->rpc_->await(&call->context_, &call->request_, &call->writer_,
                      &call->arrived_);
  }

 private:
  explicit Call(std::shared_ptr<const Rpc> rpc)
      : rpc_(std::move(rpc)), use_(rpc_->threads) {}

  void Answer(bool has_arrived) {
    if (!has_arrived) {
      // A call that never began is never closed either.
      delete this;
      return;
    }
    Await(rpc_);
    rpc_->threads.RunHandler([this] {
      const tuner::Stream<Response> stream = {
          .write = [this](const Response& message) { return Write(message); },
          .closed = closing_.get_token()};
      writer_.Finish(rpc_->handle(context_, request_, stream), &finished_);
    });
  }

  bool Write(const Response& message) {
    writer_.Write(message, &written_);
    std::unique_lock lock(mutex_);
    write_ended_.wait(lock, [this] { return write_result_.has_value(); });
    return *std::exchange(write_result_, std::nullopt);
  }

  void EndWrite(bool ok) {
    const std::lock_guard lock(mutex_);
    write_result_ = ok;
    write_ended_.notify_one();
  }

  void CountLastTag() {
    if (--last_tags_ == 0) delete this;
  }

  const std::shared_ptr<const Rpc> rpc_;
  const CallThreads::Use use_;
  grpc::ServerContext context_;
  Request request_;
  Writer writer_{&context_};
  std::stop_source closing_;
  std::mutex mutex_;
  std::condition_variable write_ended_;
  std::optional<bool> write_result_;
  // `finished_` and `closed_`, which come in either order.
  std::atomic<int> last_tags_ = 2;
  Event arrived_ = [this](bool ok) { Answer(ok); };
  Event written_ = [this](bool ok) { EndWrite(ok); };
  Event finished_ = [this](bool /*ok*/) { CountLastTag(); };
  Event closed_ = [this](bool /*ok*/) {
    closing_.request_stop();
    CountLastTag();
  };
};

}  // namespace kriger::server

#endif  // KRIGER_SERVER_CALLS_H_
