#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "base/status_macros.h"
#include "re2/re2.h"
#include "supervisor/metrics/line_reader.h"
#include "supervisor/metrics/log_steps.h"
#include "supervisor/metrics/metric_names.h"
#include "supervisor/metrics/metric_source.h"
#include "supervisor/metrics/thinner.h"

namespace kriger::supervisor {
namespace {

// A progress bar at the start of a line.
struct Bar {
  // In bytes; 0 if there is none.
  size_t size = 0;
  bool full = false;
  bool from_keras = false;
};

Bar FindBar(absl::string_view line) {
  static const LazyRE2 kKeras = {
      R"(^ *(\d+)/(?:(\d+) (?:\[[=>.]+\]|━)|Unknown ))"};
  static const LazyRE2 kTqdm = {
      R"(^(.*?(\d+)%\|[^|]*\|[^\[]*\[(?:[^\[\]]|\[[^\]]*\])*\]))"};
  const re2::StringPiece text(line.data(), line.size());
  re2::StringPiece done;
  re2::StringPiece total;
  if (absl::StrContains(line, '/') &&
      RE2::PartialMatch(text, *kKeras, &done, &total)) {
    return {.size = line.size(),
            .full = done == total && !absl::StrContains(line, "ETA:"),
            .from_keras = true};
  }
  re2::StringPiece bar;
  if (absl::StrContains(line, "%|") &&
      RE2::PartialMatch(text, *kTqdm, &bar, &done)) {
    return {.size = bar.size(), .full = done == "100"};
  }
  return {};
}

class LogLines final : public MetricSource {
 public:
  LogLines(const SourceOptions& options, LineReader reader)
      : sink_(options.sink),
        names_(options.launch),
        reader_(std::move(reader)),
        streams_{TerminalLines(std::bind_front(&LogLines::OnLine, this)),
                 TerminalLines(std::bind_front(&LogLines::OnLine, this))} {}

  void OnOutput(Stream stream, absl::string_view bytes) override {
    streams_[static_cast<size_t>(stream)].Feed(bytes);
  }

  void Collect(absl::Duration now) override {
    for (auto& [name, metric] : metrics_) {
      for (const Sample& sample : metric.thinner.Release(now)) {
        Add(name, sample);
        Send();
      }
    }
  }

  void Drain() override {
    for (TerminalLines& stream : streams_) stream.Finish();
    Collect(absl::InfiniteDuration());
    for (auto& [name, metric] : metrics_) {
      if (!std::exchange(metric.printed, true)) Add(name, metric.last_redraw);
    }
    Send();
  }

 private:
  struct Metric {
    Thinner thinner;
    RisingSteps steps;
    // The heading whose step it has used.
    int64_t heading = 0;
    // Whether it was on a line that stayed. If never, its last redraw counts.
    bool printed = false;
    Sample last_redraw;
  };

  void OnLine(absl::string_view line, bool overwritten) {
    const Bar bar = FindBar(line);
    if (bar.size > 0) {
      Read(line.substr(0, bar.size), overwritten || !bar.full, bar.from_keras);
    }
    // A print that interrupts a bar lands right after it.
    if (bar.size < line.size()) Read(line.substr(bar.size), overwritten, false);
  }

  void Read(absl::string_view line, bool redraw, bool from_keras) {
    const std::map<std::string, double> values = reader_.Read(line);
    const std::optional<LineStep> own_step = FindStep(line);
    if (values.empty() && own_step && !redraw) {
      heading_step_ = own_step->step;
      ++heading_;
    }
    for (const auto& [name, value] : values) {
      if (!names_.Admit(name)) continue;
      Metric& metric = MetricNamed(name);
      if (redraw) {
        metric.last_redraw.value = value;
        continue;
      }
      metric.printed = true;
      std::optional<LineStep> step = own_step;
      // A heading such as "Epoch 3/10" serves each metric once.
      if (std::exchange(metric.heading, heading_) != heading_ && !step) {
        step = {heading_step_, from_keras ? LineStep::Kind::kRepeatable
                                          : LineStep::Kind::kOther};
      }
      const Sample sample{metric.steps.Next(step), value};
      if (metric.thinner.Offer(sample)) Add(name, sample);
    }
    Send();
  }

  Metric& MetricNamed(const std::string& name) {
    const auto found = metrics_.find(name);
    if (found != metrics_.end()) return found->second;
    const Metric metric{ThinnerFor(names_.wanted().contains(name))};
    return metrics_.emplace(name, metric).first->second;
  }

  void Add(const std::string& name, const Sample& sample) {
    (*unsent_[sample.step].mutable_metrics())[name] = sample.value;
  }

  // One report for each step.
  void Send() {
    for (auto& [step, measurement] : std::exchange(unsent_, {})) {
      if (step) measurement.set_step(*step);
      internal::Report report;
      report.set_channel(v1::LOG_LINES);
      *report.mutable_measurement() = std::move(measurement);
      sink_(std::move(report));
    }
  }

  const ReportSink sink_;
  MetricNames names_;
  LineReader reader_;
  std::array<TerminalLines, 2> streams_;
  std::map<std::string, Metric> metrics_;
  std::map<std::optional<int64_t>, v1::Measurement> unsent_;
  // Counts the lines that held a step and no metric.
  int64_t heading_ = 0;
  int64_t heading_step_ = 0;
};

}  // namespace

MetricSourceOr MakeLogLines(const SourceOptions& options) {
  ASSIGN_OR_RETURN(LineReader reader, LineReader::Make(options.launch));
  return std::make_unique<LogLines>(options, std::move(reader));
}

}  // namespace kriger::supervisor
