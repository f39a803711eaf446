#include "study/measurements.h"

#include <algorithm>
#include <functional>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace kriger {
namespace {

constexpr size_t kMaxMetricNameBytes = 256;
constexpr size_t kMaxMetrics = 2000;

int64_t StepAfter(const Series& series) {
  if (series.empty()) return 1;
  const int64_t last = series.last().step;
  return last == std::numeric_limits<int64_t>::max() ? last : last + 1;
}

}  // namespace

absl::Status Measurements::Check(const v1::Measurement& measurement) const {
  size_t names = metrics_.size();
  for (const auto& [name, value] : measurement.metrics()) {
    if (metrics_.contains(name)) continue;
    if (name.empty() || name.size() > kMaxMetricNameBytes ||
        std::any_of(name.begin(), name.end(), absl::ascii_iscntrl)) {
      return absl::InvalidArgumentError(
          absl::StrCat("'", absl::CEscape(name.substr(0, 60)),
                       "' cannot name a metric: use 1 to ", kMaxMetricNameBytes,
                       " bytes and no control characters"));
    }
    if (++names > kMaxMetrics) {
      return absl::InvalidArgumentError(
          absl::StrCat("a trial can have at most ", kMaxMetrics,
                       " metrics: report a series under one name, with steps"));
    }
  }
  return absl::OkStatus();
}

void Measurements::Add(const internal::Report& report, int attempt) {
  if (!report.request_id().empty() &&
      !request_hashes_.insert(std::hash<std::string>()(report.request_id()))
           .second) {
    return;
  }
  const v1::Measurement& measurement = report.measurement();
  for (const auto& [name, value] : measurement.metrics()) {
    Source& source = metrics_[name][report.channel()];
    if (attempt < source.attempt) continue;
    if (attempt > source.attempt) {
      source.attempt = attempt;
      source.series.EraseFrom(measurement.has_step()
                                  ? measurement.step()
                                  : std::numeric_limits<int64_t>::min());
    }
    source.series.Add(
        measurement.has_step() ? measurement.step() : StepAfter(source.series),
        value);
  }
}

const Measurements::Sources::value_type& Measurements::Chosen(
    const Sources& sources) {
  // Of equals this gives the first, and channels are numbered by precedence.
  return *std::max_element(sources.begin(), sources.end(),
                           [](const auto& a, const auto& b) {
                             return a.second.attempt < b.second.attempt;
                           });
}

const Series* Measurements::Find(const std::string& metric) const {
  const auto found = metrics_.find(metric);
  return found == metrics_.end() ? nullptr
                                 : &Chosen(found->second).second.series;
}

std::vector<std::string> Measurements::Names() const {
  std::vector<std::string> names;
  names.reserve(metrics_.size());
  for (const auto& [name, sources] : metrics_) names.push_back(name);
  return names;
}

std::vector<v1::Curve> Measurements::Curves() const {
  std::vector<v1::Curve> curves;
  for (const auto& [name, sources] : metrics_) {
    const auto& [channel, source] = Chosen(sources);
    v1::Curve& curve = curves.emplace_back();
    curve.set_metric(name);
    curve.set_channel(channel);
    for (const auto& [step, value] : source.series.samples()) {
      curve.add_steps(step);
      curve.add_values(value);
    }
  }
  return curves;
}

}  // namespace kriger
