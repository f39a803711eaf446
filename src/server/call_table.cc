#include "server/call_table.h"

#include <cstdlib>
#include <utility>

#include "os/log.h"

namespace kriger::server {

const CallTable::Entry* CallTable::Find(const std::string& name) const {
  const auto found = entries_.find(name);
  return found == entries_.end() ? nullptr : &found->second;
}

const google::protobuf::MethodDescriptor* CallTable::FindMethod(
    const google::protobuf::Descriptor* request,
    const google::protobuf::Descriptor* response) {
  for (const char* name : {"kriger.v1.Tuner", "kriger.v1.Dashboard"}) {
    const auto* service = request->file()->pool()->FindServiceByName(name);
    for (int i = 0; i < service->method_count(); ++i) {
      const auto* method = service->method(i);
      if (method->input_type() == request && method->output_type() == response)
        return method;
    }
  }
  return nullptr;
}

void CallTable::Insert(Entry entry) {
  // The call is not a public one.
  if (entry.method == nullptr) return;
  const std::string name(entry.method->name());
  if (!entries_.try_emplace(name, std::move(entry)).second) {
    os::Log("another RPC has both the messages of " + name);
    std::abort();
  }
}

void CallTable::UntypedCall::End(const absl::Status& status,
                                 const Message* response) {
  const std::lock_guard lock(mutex_);
  status_ = status;
  if (response != nullptr) {
    response_.reset(response->New());
    response_->CopyFrom(*response);
  }
  ended_.notify_one();
}

absl::Status CallTable::UntypedCall::Await() {
  std::unique_lock lock(mutex_);
  ended_.wait(lock, [this] { return status_.has_value(); });
  if (response_ != nullptr) responses_.write(*response_);
  return *status_;
}

}  // namespace kriger::server
