#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "absl/strings/str_split.h"
#include "supervisor/metrics/json_reports.h"
#include "supervisor/metrics/metric_names.h"
#include "supervisor/metrics/metric_source.h"
#include "supervisor/metrics/rewritten_file.h"
#include "supervisor/metrics/tag_steps.h"

namespace kriger::supervisor {
namespace {

// A line that has been absent for this many versions may be forgotten. Until
// then, several writers can take turns with the file, each with its history.
constexpr int64_t kMemoryVersions = 10000;

// Each version of the file repeats up to 99 earlier reports. A report is known
// by its line, which holds its time to the microsecond.
class HypertuneFile final : public MetricSource {
 public:
  explicit HypertuneFile(const SourceOptions& options)
      : file_(options.folder + "/hypertune"),
        sink_(options.sink),
        names_(options.launch) {}

  void Announce(os::Environment& environment) const override {
    environment[kHypertuneFileVariable] = file_.path();
  }

  void Collect(absl::Duration /*now*/) override { Drain(); }

  void Drain() override {
    for (const std::string& version : file_.Read()) ReadVersion(version);
  }

 private:
  struct Sighting {
    int64_t version = 0;
    // How often the line occurs in that version, and in any. Equal lines come
    // from coarse clocks and from other writers than the package.
    int count = 0;
    int most = 0;
  };

  void ReadVersion(absl::string_view contents) {
    ++version_;
    for (const absl::string_view line :
         absl::StrSplit(contents, '\n', absl::SkipEmpty())) {
      Sighting& seen = lines_[std::string(line)];
      if (std::exchange(seen.version, version_) != version_) seen.count = 0;
      if (++seen.count <= seen.most) continue;
      seen.most = seen.count;
      if (const auto entry = ParseHypertuneLine(line)) Report(*entry);
    }
    if (version_ % kMemoryVersions == 0) {
      std::erase_if(lines_, [this](const auto& line) {
        return line.second.version < version_ - kMemoryVersions;
      });
    }
  }

  void Report(const v1::Measurement& entry) {
    for (const auto& [tag, value] : entry.metrics()) {
      if (!names_.Admit(tag)) continue;
      internal::Report report;
      report.set_channel(v1::HYPERTUNE_FILE);
      v1::Measurement& measurement = *report.mutable_measurement();
      (*measurement.mutable_metrics())[tag] = value;
      if (const auto step = steps_[tag].Next(entry.step())) {
        measurement.set_step(*step);
      }
      sink_(std::move(report));
    }
  }

  RewrittenFile file_;
  const ReportSink sink_;
  MetricNames names_;
  int64_t version_ = 0;
  std::unordered_map<std::string, Sighting> lines_;
  std::map<std::string, TagSteps> steps_;
};

}  // namespace

MetricSourceOr MakeHypertuneFile(const SourceOptions& options) {
  return std::make_unique<HypertuneFile>(options);
}

}  // namespace kriger::supervisor
