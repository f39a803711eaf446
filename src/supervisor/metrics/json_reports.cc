#include "supervisor/metrics/json_reports.h"

#include <string>

#include "base/numbers.h"
#include "nlohmann/json.hpp"

namespace kriger::supervisor {
namespace {

using Json = nlohmann::json;

// Gives a value that is no object if `line` is not JSON.
Json Parse(absl::string_view line) {
  return Json::parse(line.begin(), line.end(), /*cb=*/nullptr,
                     /*allow_exceptions=*/false);
}

std::optional<double> NumberOf(const Json& value) {
  if (value.is_number()) return value.get<double>();
  if (value.is_string()) return ParseNumber(value.get<std::string>());
  return std::nullopt;
}

// The numbers of `values`, at the step that `entry` has under `step_key`.
v1::Measurement MeasurementOf(const Json& entry, const char* step_key,
                              const Json& values) {
  v1::Measurement measurement;
  if (const auto step = entry.find(step_key); step != entry.end()) {
    if (const auto number = NumberOf(*step); number && IsWhole(*number)) {
      measurement.set_step(static_cast<int64_t>(*number));
    }
  }
  for (const auto& [name, value] : values.items()) {
    if (const auto number = NumberOf(value); number && !name.empty()) {
      (*measurement.mutable_metrics())[name] = *number;
    }
  }
  return measurement;
}

}  // namespace

std::optional<internal::Report> ParseReportLine(absl::string_view line) {
  Json entry = Parse(line);
  if (!entry.is_object()) {
    // A write that was cut short leaves its start in front of the next line.
    const size_t start = line.rfind(R"({"requestId")");
    if (start == absl::string_view::npos) return std::nullopt;
    entry = Parse(line.substr(start));
  }
  if (!entry.is_object() || !entry["metrics"].is_object()) return std::nullopt;
  internal::Report report;
  report.set_channel(v1::RPC);
  *report.mutable_measurement() =
      MeasurementOf(entry, "step", entry["metrics"]);
  if (report.measurement().metrics().empty()) return std::nullopt;
  if (const Json& id = entry["requestId"]; id.is_string()) {
    report.set_request_id(id.get<std::string>());
  }
  return report;
}

std::optional<v1::Measurement> ParseHypertuneLine(absl::string_view line) {
  const Json entry = Parse(line);
  if (!entry.is_object()) return std::nullopt;
  v1::Measurement measurement = MeasurementOf(entry, "global_step", entry);
  for (const char* key :
       {"global_step", "trial", "timestamp", "checkpoint_path"}) {
    measurement.mutable_metrics()->erase(key);
  }
  return measurement;
}

}  // namespace kriger::supervisor
