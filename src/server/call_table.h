// The handlers of the public services by name, for transports other than gRPC.
// They are the very ones that gRPC's calls reach.

#ifndef KRIGER_SERVER_CALL_TABLE_H_
#define KRIGER_SERVER_CALL_TABLE_H_

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"
#include "server/access.h"
#include "server/call_tally.h"
#include "tuner/stream.h"

namespace kriger::server {

// Filled before the first call, and then only read.
class CallTable {
 public:
  using Message = google::protobuf::Message;
  using Responses = tuner::Stream<Message>;

  struct Entry {
    const google::protobuf::MethodDescriptor* method = nullptr;
    const Message* empty_request = nullptr;
    // Blocks until the call has ended. It writes on the calling thread.
    std::function<absl::Status(const Caller&, const Message&, const Responses&)>
        run;
  };

  // `handle` takes the Caller and a call like those of calls.h.
  template <typename Request, typename Response, typename Handler>
  void Add(const std::string& full_name, CallTally& tally,
           const Handler& handle) {
    const auto* method =
        Request::descriptor()->file()->pool()->FindMethodByName(full_name);
    const auto run = [&tally, handle](const Caller& caller,
                                      const Message& request,
                                      const Responses& responses) {
      const auto start = CallTally::Clock::now();
      Call<Request, Response> call(request, responses);
      handle(caller, call);
      absl::Status status = call.Await();
      tally.Add(status.code(), start);
      return status;
    };
    entries_[method->name()] = {method, &Request::default_instance(), run};
  }

  // Null if there is no RPC of that name.
  const Entry* Find(const std::string& name) const;

 private:
  class UntypedCall {
   public:
    UntypedCall(const Message& request, const Responses& responses)
        : request_(request), responses_(responses) {}

    // Waits for End, and writes the response if that has given one.
    absl::Status Await();

   protected:
    // On any thread, which it does not keep waiting for the client.
    void End(const absl::Status& status, const Message* response);

    const Message& request_;
    const Responses& responses_;

   private:
    std::mutex mutex_;
    std::condition_variable ended_;
    std::optional<absl::Status> status_;
    std::unique_ptr<Message> response_;
  };

  template <typename Request, typename Response>
  class Call : public UntypedCall {
   public:
    using UntypedCall::UntypedCall;

    const Request& request() const {
      return static_cast<const Request&>(request_);
    }
    tuner::Stream<Response> stream() const {
      return {.write = responses_.write, .closed = responses_.closed};
    }
    void Finish(const absl::Status& status) { End(status, nullptr); }
    void Finish(const absl::StatusOr<Response>& result) {
      End(result.status(), result.ok() ? &*result : nullptr);
    }
  };

  std::map<std::string, Entry> entries_;
};

}  // namespace kriger::server

#endif  // KRIGER_SERVER_CALL_TABLE_H_
