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
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/call_tally.h"
#include "server/call_threads.h"
#include "tuner/stream.h"

namespace kriger::server {

grpc::Status ToGrpc(const absl::Status& status);

// What all calls of one RPC share. It must outlive the threads.
template <typename Call>
struct Method {
  CallThreads& threads;
  CallTally& tally;
  // The service's Request... function.
  std::function<void(grpc::ServerContext*, typename Call::Request*,
                     typename Call::Writer*, Event*)>
      await;
  // Sees to it that Finish is called, once, on any thread.
  std::function<void(Call&)> handle;
};

template <typename RequestType, typename Writer>
class Call;

// A call with one response.
template <typename RequestType, typename ResponseType>
class Call<RequestType, grpc::ServerAsyncResponseWriter<ResponseType>> {
 public:
  using Request = RequestType;
  using Response = ResponseType;
  using Writer = grpc::ServerAsyncResponseWriter<Response>;

  static void Await(const Method<Call>& method) {
    auto* call = new Call(method);
    call->method_.await(&call->context_, &call->request_, &call->writer_,
                        &call->arrived_);
  }

  const grpc::ServerContext& context() const { return context_; }
  const Request& request() const { return request_; }

  // The call may be gone by the time that this returns.
  void Finish(const absl::StatusOr<Response>& result) {
    method_.tally.Add(result.status().code(), start_);
    if (result.ok()) {
      writer_.Finish(*result, grpc::Status::OK, &finished_);
    } else {
      writer_.FinishWithError(ToGrpc(result.status()), &finished_);
    }
  }

 private:
  explicit Call(const Method<Call>& method)
      : method_(method), use_(method_.threads) {}

  void Answer(bool has_arrived) {
    if (!has_arrived) {
      delete this;
      return;
    }
    start_ = CallTally::Clock::now();
    Await(method_);
    method_.threads.RunHandler([this] { method_.handle(*this); });
  }

  const Method<Call>& method_;
  const CallThreads::Use use_;
  CallTally::Clock::time_point start_;
  grpc::ServerContext context_;
  Request request_;
  Writer writer_{&context_};
  Event arrived_ = [this](bool ok) { Answer(ok); };
  Event finished_ = [this](bool /*ok*/) { delete this; };
};

// A call with a stream of them.
template <typename RequestType, typename ResponseType>
class Call<RequestType, grpc::ServerAsyncWriter<ResponseType>> {
 public:
  using Request = RequestType;
  using Response = ResponseType;
  using Writer = grpc::ServerAsyncWriter<Response>;

  static void Await(const Method<Call>& method) {
    auto* call = new Call(method);
    call->context_.AsyncNotifyWhenDone(&call->closed_);
    call->method_.await(&call->context_, &call->request_, &call->writer_,
                        &call->arrived_);
  }

  const grpc::ServerContext& context() const { return context_; }
  const Request& request() const { return request_; }
  tuner::Stream<Response> stream() {
    return {.write = [this](const Response& message) { return Write(message); },
            .closed = closing_.get_token()};
  }

  // The call may be gone by the time that this returns.
  void Finish(const absl::Status& status) {
    method_.tally.Add(status.code(), start_);
    writer_.Finish(ToGrpc(status), &finished_);
  }

 private:
  explicit Call(const Method<Call>& method)
      : method_(method), use_(method_.threads) {}

  void Answer(bool has_arrived) {
    if (!has_arrived) {
      // A call that never began is never closed either.
      delete this;
      return;
    }
    start_ = CallTally::Clock::now();
    Await(method_);
    method_.threads.RunHandler([this] { method_.handle(*this); });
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

  const Method<Call>& method_;
  const CallThreads::Use use_;
  CallTally::Clock::time_point start_;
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
