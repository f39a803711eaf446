#include "supervisor/process_output.h"

#include <unistd.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

namespace kriger::supervisor {
namespace {

constexpr size_t kReadBytes = size_t{64} << 10;
// Empties the largest pipe, yet ends if an outsider holds it and keeps writing.
constexpr int kMaxFinalReads = 256;

}  // namespace

ProcessOutput::ProcessOutput(AttemptLog& log, const std::string& label,
                             const MetricSources* sources)
    : log_(log), sources_(sources) {
  if (label.empty()) return;
  const auto write = [&log, label](absl::string_view line, bool overwritten) {
    if (!overwritten) log.AppendLine(absl::StrCat("[", label, "] ", line));
  };
  labellers_.assign(pipes_.size(), TerminalLines(write));
}

absl::StatusOr<pid_t> ProcessOutput::Spawn(const os::Command& command,
                                           bool merged) {
  ASSIGN_OR_RETURN(os::Pipe out, os::MakePipe());
  ASSIGN_OR_RETURN(os::Pipe err, os::MakePipe());
  pipes_ = {std::move(out.read_end), std::move(err.read_end)};
  return os::Spawn(command, out.write_end.get(),
                   (merged ? out : err).write_end.get());
}

void ProcessOutput::ListDescriptors(std::vector<int>& fds) const {
  for (const os::Descriptor& pipe : pipes_) fds.push_back(pipe.get());
}

bool ProcessOutput::Read(Stream stream) {
  os::Descriptor& pipe = pipes_[static_cast<size_t>(stream)];
  if (!pipe.valid()) return false;
  std::array<char, kReadBytes> buffer;
  const ssize_t count = read(pipe.get(), buffer.data(), buffer.size());
  if (count == 0) pipe.Close();
  if (count <= 0) return false;
  const absl::string_view bytes(buffer.data(), count);
  if (labellers_.empty()) {
    log_.Append(bytes);
  } else {
    labellers_[static_cast<size_t>(stream)].Feed(bytes);
  }
  last_words_.Feed(stream, bytes);
  if (sources_ != nullptr) {
    for (const auto& source : *sources_) source->OnOutput(stream, bytes);
  }
  return true;
}

void ProcessOutput::Collect() {
  Read(Stream::kOut);
  Read(Stream::kErr);
}

void ProcessOutput::Drain() {
  for (const Stream stream : {Stream::kOut, Stream::kErr}) {
    for (int i = 0; i < kMaxFinalReads && Read(stream); ++i) {
    }
  }
  for (TerminalLines& labeller : labellers_) labeller.Finish();
}

}  // namespace kriger::supervisor
