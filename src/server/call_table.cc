#include "server/call_table.h"

namespace kriger::server {

const CallTable::Entry* CallTable::Find(const std::string& name) const {
  const auto found = entries_.find(name);
  return found == entries_.end() ? nullptr : &found->second;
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
