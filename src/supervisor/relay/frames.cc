#include "supervisor/relay/frames.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "os/clock.h"
#include "os/files.h"

namespace kriger::supervisor {
namespace {

using internal::RelayFrame;

constexpr size_t kLengthBytes = 4;
// Any four characters of text make a greater length.
constexpr size_t kMaxFrameBytes = size_t{64} << 20;
constexpr size_t kReadBytes = size_t{256} << 10;
constexpr absl::Duration kFarewellTime = absl::Seconds(1);

absl::Status Broken(absl::string_view verb) {
  return absl::UnavailableError(
      os::ErrnoError(verb, "the relay's stream").message());
}

// write(2), but a closed pipe is only an error.
ssize_t WriteWithoutSignal(int fd, absl::string_view bytes) {
  sigset_t pipe_signal;
  sigset_t before;
  sigemptyset(&pipe_signal);
  sigaddset(&pipe_signal, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &pipe_signal, &before);
  const ssize_t count = write(fd, bytes.data(), bytes.size());
  const int error = errno;
  const timespec no_wait = {};
  if (count < std::ssize(bytes)) sigtimedwait(&pipe_signal, nullptr, &no_wait);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  errno = error;
  return count;
}

}  // namespace

Frames::Frames(const Streams& streams)
    : streams_(streams), last_progress_(os::Uptime()) {
  for (const int fd : {streams.from_peer, streams.to_peer}) {
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
  }
}

void Frames::ExpectAnswer() { last_progress_ = os::Uptime(); }

absl::Status Frames::Write(const RelayFrame& frame) {
  std::string bytes(kLengthBytes, '\0');
  frame.AppendToString(&bytes);
  for (size_t i = 0; i < kLengthBytes; ++i) {
    bytes[i] = static_cast<char>((bytes.size() - kLengthBytes) >> (8 * i));
  }
  for (absl::string_view rest = bytes; !rest.empty();) {
    const ssize_t count = WriteWithoutSignal(streams_.to_peer, rest);
    if (count < 0 && errno != EAGAIN && errno != EINTR) return Broken("write");
    if (count < 0) {
      RETURN_IF_ERROR(Await(streams_.to_peer, POLLOUT, -1));
      continue;
    }
    rest.remove_prefix(count);
    // A buffer takes a nudge even if the peer is dead.
    if (!frame.has_nudge()) last_progress_ = os::Uptime();
  }
  return absl::OkStatus();
}

absl::StatusOr<size_t> Frames::BytesMissing() const {
  if (received_.size() < kLengthBytes) return kLengthBytes - received_.size();
  size_t length = 0;
  for (size_t i = 0; i < kLengthBytes; ++i) {
    length |= size_t{static_cast<unsigned char>(received_[i])} << (8 * i);
  }
  if (length > kMaxFrameBytes) {
    return absl::UnavailableError(absl::StrCat(
        "the relay's stream holds something else, starting with \"",
        absl::CHexEscape(received_), "\""));
  }
  return kLengthBytes + length - received_.size();
}

absl::StatusOr<std::optional<RelayFrame>> Frames::TryRead() {
  while (true) {
    // Nothing is read ahead, so poll(2) tells whether another frame waits.
    ASSIGN_OR_RETURN(const size_t missing, BytesMissing());
    if (missing == 0) break;
    const size_t size = received_.size();
    received_.resize(size + std::min(missing, kReadBytes));
    const ssize_t count =
        read(streams_.from_peer, &received_[size], received_.size() - size);
    received_.resize(size + std::max<ssize_t>(count, 0));
    if (count == 0) return absl::UnavailableError("the relay's stream ended");
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
    if (count < 0) return Broken("read");
    last_progress_ = os::Uptime();
  }
  RelayFrame frame;
  if (!frame.ParseFromArray(
          &received_[kLengthBytes],
          static_cast<int>(received_.size() - kLengthBytes))) {
    return absl::UnavailableError("the relay's stream is damaged");
  }
  received_.clear();
  return frame;
}

absl::Status Frames::AwaitInput(int other) {
  return Await(streams_.from_peer, POLLIN, other);
}

absl::Status Frames::Await(int fd, int16_t events, int other) {
  std::array<pollfd, 3> all = {
      {{streams_.cancel, POLLIN, 0}, {fd, events, 0}, {other, POLLIN, 0}}};
  const absl::Duration deadline = last_progress_ + streams_.silence_limit;
  poll(all.data(), all.size(), os::PollTimeout(deadline - os::Uptime()));
  if (all[0].revents != 0) return absl::CancelledError("the relay was ended");
  if (all[1].revents != 0 || os::Uptime() < deadline) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("the relay's other end has been silent for ",
                   absl::FormatDuration(streams_.silence_limit)));
}

bool StreamLink::TakeNudge() {
  while (true) {
    const absl::StatusOr<std::optional<RelayFrame>> frame = frames_.TryRead();
    if (!frame.ok()) return true;
    if (!frame->has_value()) return std::exchange(is_nudged_, false);
    is_nudged_ = true;
  }
}

absl::StatusOr<internal::RelayReply> StreamLink::Send(
    const internal::RelayRequest& request) {
  RelayFrame question;
  *question.mutable_request() = request;
  frames_.ExpectAnswer();
  RETURN_IF_ERROR(frames_.Write(question));
  while (true) {
    ASSIGN_OR_RETURN(std::optional<RelayFrame> frame, frames_.TryRead());
    if (!frame) {
      RETURN_IF_ERROR(frames_.AwaitInput());
    } else if (frame->has_reply()) {
      return std::move(*frame->mutable_reply());
    } else {
      is_nudged_ = true;
    }
  }
}

void StreamLink::Farewell() {
  RelayFrame frame;
  frame.set_farewell(true);
  if (!frames_.Write(frame).ok()) return;
  // The container's end may cut off what is still on its way.
  pollfd closed = {frames_.input(), POLLRDHUP, 0};
  poll(&closed, 1, os::PollTimeout(kFarewellTime));
}

}  // namespace kriger::supervisor
