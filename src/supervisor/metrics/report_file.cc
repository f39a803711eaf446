#include <memory>
#include <string>
#include <utility>

#include "os/files.h"
#include "os/report_file.h"
#include "supervisor/metrics/json_reports.h"
#include "supervisor/metrics/metric_source.h"

namespace kriger::supervisor {
namespace {

// Also the longest line.
constexpr size_t kReadBytes = size_t{1} << 20;

class ReportFile final : public MetricSource {
 public:
  explicit ReportFile(const SourceOptions& options)
      : path_(options.folder + "/reports"), sink_(options.sink) {}

  void Announce(os::Environment& environment) const override {
    environment[os::kReportFileVariable] = path_;
  }

  void Collect(absl::Duration /*now*/) override { ReadSome(); }

  void Drain() override {
    while (ReadSome()) {
    }
    Take(std::exchange(unfinished_, ""));
  }

 private:
  // Whether the file had grown.
  bool ReadSome() {
    const std::string bytes =
        os::ReadFile(path_, offset_, kReadBytes).value_or("");
    offset_ += static_cast<int64_t>(bytes.size());
    unfinished_ += bytes;
    size_t start = 0;
    for (size_t end = 0;
         (end = unfinished_.find('\n', start)) != std::string::npos;
         start = end + 1) {
      Take(absl::string_view(unfinished_).substr(start, end - start));
    }
    unfinished_.erase(0, start);
    if (unfinished_.size() > kReadBytes) unfinished_.clear();
    return !bytes.empty();
  }

  void Take(absl::string_view line) {
    if (auto report = ParseReportLine(line)) sink_(*std::move(report));
  }

  const std::string path_;
  const ReportSink sink_;
  int64_t offset_ = 0;
  std::string unfinished_;
};

}  // namespace

MetricSourceOr MakeReportFile(const SourceOptions& options) {
  return std::make_unique<ReportFile>(options);
}

}  // namespace kriger::supervisor
