#ifndef KRIGER_TUNER_STREAM_H_
#define KRIGER_TUNER_STREAM_H_

#include <functional>
#include <stop_token>

namespace kriger::tuner {

// Where a long answer goes.
template <typename Message>
struct Stream {
  // False once the client has gone.
  std::function<bool(const Message&)> write;
  // A stop is requested when the client goes.
  std::stop_token closed;
};

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_STREAM_H_
