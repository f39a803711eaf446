#include "supervisor/trial_output.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/status_macros.h"

namespace kriger::supervisor {
namespace {

constexpr size_t kReadBytes = size_t{64} << 10;
// Empties the largest pipe, yet ends if an outsider holds it and keeps writing.
constexpr int kMaxFinalReads = 256;

}  // namespace

absl::StatusOr<std::unique_ptr<TrialOutput>> TrialOutput::Open(
    const internal::Launch& launch, const AttemptFolder& folder,
    const ReportSink& sink) {
  RETURN_IF_ERROR(os::MakeDirectories(folder.metrics(), 0700));
  RETURN_IF_ERROR(os::MakeDirectories(os::ParentPath(launch.log_path())));
  ASSIGN_OR_RETURN(
      os::Descriptor log,
      os::Open(launch.log_path(), O_WRONLY | O_CREAT | O_APPEND, 0666));
  std::unique_ptr<TrialOutput> output(new TrialOutput(std::move(log)));
  for (const auto make : {MakeReportFile, MakeHypertuneFile, MakeLogLines}) {
    ASSIGN_OR_RETURN(auto source, make({launch, folder.metrics(), sink}));
    output->sources_.push_back(std::move(source));
  }
  return output;
}

absl::StatusOr<pid_t> TrialOutput::Spawn(os::Command command) {
  for (const auto& source : sources_) source->Announce(command.environment);
  ASSIGN_OR_RETURN(os::Pipe out, os::MakePipe());
  ASSIGN_OR_RETURN(os::Pipe err, os::MakePipe());
  pipes_ = {std::move(out.read_end), std::move(err.read_end)};
  return os::Spawn(command, out.write_end.get(), err.write_end.get());
}

bool TrialOutput::Read(Stream stream) {
  os::Descriptor& pipe = pipes_[static_cast<size_t>(stream)];
  if (!pipe.valid()) return false;
  std::array<char, kReadBytes> buffer;
  const ssize_t count = read(pipe.get(), buffer.data(), buffer.size());
  if (count == 0) pipe.Close();
  if (count <= 0) return false;
  const absl::string_view bytes(buffer.data(), count);
  log_.Append(bytes);
  last_words_.Feed(stream, bytes);
  for (const auto& source : sources_) source->OnOutput(stream, bytes);
  return true;
}

void TrialOutput::Collect(absl::Duration now) {
  Read(Stream::kOut);
  Read(Stream::kErr);
  log_.Tick(now);
  for (const auto& source : sources_) source->Collect(now);
}

void TrialOutput::Drain() {
  for (const Stream stream : {Stream::kOut, Stream::kErr}) {
    for (int i = 0; i < kMaxFinalReads && Read(stream); ++i) {
    }
  }
  log_.Finish();
  for (const auto& source : sources_) source->Drain();
}

}  // namespace kriger::supervisor
