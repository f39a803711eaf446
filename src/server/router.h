// Takes each call to its handler, past the checks of who makes it.

#ifndef KRIGER_SERVER_ROUTER_H_
#define KRIGER_SERVER_ROUTER_H_

#include <grpcpp/server_builder.h>

#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "google/protobuf/empty.pb.h"
#include "server/access.h"
#include "server/call_table.h"
#include "server/calls.h"
#include "server/parts.h"

// The first two arguments of Routes' methods. `Stubs` is the async service.
#define KRIGER_RPC(Name) #Name, &Stubs::Request##Name

namespace kriger::server {

// What a newer client asks for must not be passed over in silence.
absl::Status RefuseUnknownFields(const google::protobuf::Message& request);

class Router {
 public:
  Router(Parts& parts, grpc::ServerBuilder& builder, CallThreads& threads)
      : parts_(parts), builder_(builder), threads_(threads) {}

  Parts& parts() const { return parts_; }

  // Begins to take calls, once the server has been built.
  void Start() const {
    for (const auto& start : starters_) start();
  }

 private:
  template <typename Service>
  friend class Routes;

  absl::StatusOr<Caller> Identify(const grpc::ServerContext& context) const;
  // `subject` is the study or trial that the request names, if any.
  absl::Status Admit(const Caller& caller, Need need, const char* method,
                     const std::string& subject) const;

  Parts& parts_;
  // Only until the server has been built.
  grpc::ServerBuilder& builder_;
  CallThreads& threads_;
  std::vector<std::shared_ptr<void>> stubs_;
  std::vector<std::function<void()>> starters_;
};

// Adds one service to a router. Those of the package kriger.v1 are also served
// over HTTP.
template <typename Service>
class Routes {
 public:
  using Stubs = typename Service::AsyncService;

  explicit Routes(Router& router) : router_(router) {
    router.stubs_.push_back(stubs_);
    router.builder_.RegisterService(stubs_.get());
  }

  // `handle` takes the Caller and the Call, and sees to it that that finishes.
  template <typename Base, typename Request, typename Writer, typename Handler>
  void Handle(const char* name,
              void (Base::*await)(grpc::ServerContext*, Request*, Writer*,
                                  grpc::CompletionQueue*,
                                  grpc::ServerCompletionQueue*, void*),
              Need need, const Handler& handle) {
    using ThisCall = Call<Request, Writer>;
    Router& router = router_;
    const std::string full_name =
        absl::StrCat(Service::service_full_name(), ".", name);
    const bool is_public = full_name.starts_with("kriger.v1.");
    const auto admit = [&router, name, need, is_public, handle](
                           const Caller& caller, auto& call) {
      absl::Status status =
          router.Admit(caller, need, name, SubjectOf(call.request()));
      // A report must be quick, and is better taken in part than lost.
      if (status.ok() && is_public && need != Need::kReport) {
        status = RefuseUnknownFields(call.request());
      }
      if (status.ok()) {
        handle(caller, call);
      } else {
        call.Finish(status);
      }
    };
    CallTally& tally = router.parts_.tallies[full_name];
    if (is_public) {
      router.parts_.calls.template Add<Request, typename ThisCall::Response>(
          full_name, tally, admit);
    }
    const auto method = std::make_shared<Method<ThisCall>>(Method<ThisCall>{
        .threads = router.threads_,
        .tally = tally,
        .await =
            [stubs = stubs_.get(), queue = router.threads_.queue(), await](
                grpc::ServerContext* context, Request* request, Writer* writer,
                Event* arrived) {
              (stubs->*await)(context, request, writer, queue, queue, arrived);
            },
        .handle =
            [&router, admit](ThisCall& call) {
              const Lifetime::Call under_way(router.parts_.lifetime);
              if (const auto caller = router.Identify(call.context());
                  caller.ok()) {
                admit(*caller, call);
              } else {
                call.Finish(caller.status());
              }
            }});
    router.starters_.emplace_back([method] { ThisCall::Await(*method); });
  }

  // `answer` takes the Caller and the request, and returns the response, a
  // StatusOr of it, or a Status where it is Empty.
  template <typename Await, typename Answerer>
  void Answer(const char* name, Await await, Need need,
              const Answerer& answer) {
    Handle(name, await, need, [answer](const Caller& caller, auto& call) {
      auto result = answer(caller, call.request());
      if constexpr (std::is_same_v<decltype(result), absl::Status>) {
        using Result = absl::StatusOr<google::protobuf::Empty>;
        call.Finish(result.ok() ? Result(google::protobuf::Empty())
                                : Result(result));
      } else {
        call.Finish(std::move(result));
      }
    });
  }

  // To the tuner, as it is.
  template <typename Await, typename Result, typename Request>
  void Forward(const char* name, Await await, Need need,
               Result (tuner::Tuner::*method)(const Request&)) {
    Answer(name, await, need,
           [&tuner = router_.parts_.tuner, method](const Caller&,
                                                   const Request& request) {
             return (tuner.*method)(request);
           });
  }

  template <typename Await, typename Request, typename Response>
  void Forward(const char* name, Await await, Need need,
               absl::Status (tuner::Tuner::*method)(
                   const Request&, const tuner::Stream<Response>&)) {
    Handle(
        name, await, need,
        [&tuner = router_.parts_.tuner, method](const Caller& caller,
                                                auto& call) {
          tuner::Stream<Response> stream = call.stream();
          stream.write = [&caller, write = stream.write](const Response& next) {
            return caller.is_welcome() && write(next);
          };
          const absl::Status status = (tuner.*method)(call.request(), stream);
          call.Finish(caller.is_welcome()
                          ? status
                          : absl::UnauthenticatedError(caller.Describe() +
                                                       " is no longer valid"));
        });
  }

 private:
  template <typename Request>
  static const std::string& SubjectOf(const Request& request) {
    if constexpr (requires { request.parent(); }) {
      return request.parent();
    } else if constexpr (requires { request.name(); }) {
      return request.name();
    } else {
      static const std::string& none = *new std::string();
      return none;
    }
  }

  Router& router_;
  const std::shared_ptr<Stubs> stubs_ = std::make_shared<Stubs>();
};

// Each in the file of its name. A new RPC needs a line there.
void AddTunerRoutes(Router& router);
void AddAdminRoutes(Router& router);
void AddDashboardRoutes(Router& router);
void AddWorkerRoutes(Router& router);
// In vizier/routes.cc.
void AddVizierRoutes(Router& router);

}  // namespace kriger::server

#endif  // KRIGER_SERVER_ROUTER_H_
