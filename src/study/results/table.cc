#include "study/results/table.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "study/criteria.h"
#include "study/results/cells.h"
#include "study/results/sheet.h"
#include "study/search_space.h"
#include "study/validation_parts.h"

namespace kriger::results {
namespace {

using Spec = v1::ParameterSpec;
using validation::Quoted;

constexpr size_t kMaxErrors = 10;
constexpr size_t kMaxOtherMetrics = 100;

// Folded. Any other word, such as RUNNING, marks a row without a result.
constexpr std::pair<const char*, v1::Trial::State> kStates[] = {
    {"", v1::Trial::SUCCEEDED},           {"succeeded", v1::Trial::SUCCEEDED},
    {"success", v1::Trial::SUCCEEDED},    {"complete", v1::Trial::SUCCEEDED},
    {"completed", v1::Trial::SUCCEEDED},  {"finished", v1::Trial::SUCCEEDED},
    {"terminated", v1::Trial::SUCCEEDED}, {"done", v1::Trial::SUCCEEDED},
    {"ok", v1::Trial::SUCCEEDED},         {"stopped", v1::Trial::STOPPED},
    {"pruned", v1::Trial::STOPPED},       {"earlystopped", v1::Trial::STOPPED},
    {"fail", v1::Trial::FAILED},          {"failed", v1::Trial::FAILED},
    {"error", v1::Trial::FAILED},         {"crashed", v1::Trial::FAILED},
    {"diverged", v1::Trial::FAILED}};

template <typename Items>
std::string Listed(const Items& items) {
  return validation::OneLine(Abbreviate(absl::StrJoin(items, ", "), 300));
}

class TableReader {
 public:
  TableReader(const Sheet& sheet, const std::string& name,
              const v1::HyperparameterSpec& spec, Fit fit)
      : sheet_(sheet),
        columns_(sheet.columns),
        name_(name),
        space_(spec),
        criteria_(spec),
        fit_(fit) {}

  absl::StatusOr<Table> Run() {
    RETURN_IF_ERROR(CheckColumns());
    LearnMarks();
    ChooseOtherMetrics();
    std::vector<std::string> errors;
    for (const CsvRow& row : sheet_.rows) {
      const absl::Status status = ReadRow(row);
      if (status.ok()) continue;
      errors.push_back(absl::StrCat(name_, ":", row.line, ": ",
                                    validation::OneLine(status.message())));
      if (errors.size() == kMaxErrors) break;
    }
    for (const auto& [reason, lines] : skipped_) {
      Warn("skipped ", CountOf(std::ssize(lines), "row"), " ", reason,
           lines.size() > 1 ? ": lines " : ": line ", Listed(lines));
    }
    if (errors.empty() && table_.results.empty()) {
      errors = table_.warnings;
      errors.push_back(name_ + ": no row has a result");
    }
    if (errors.empty()) return std::move(table_);
    return absl::InvalidArgumentError(absl::StrJoin(errors, "\n"));
  }

 private:
  template <typename... Parts>
  void Warn(const Parts&... parts) {
    table_.warnings.push_back(absl::StrCat(name_, ": ", parts...));
  }

  absl::Status CheckColumns() {
    std::vector<std::string> missing;
    for (const Parameter& parameter : space_.parameters()) {
      const Spec& spec = parameter.spec();
      if (columns_.params.contains(parameter.name())) continue;
      if (!columns_.params.empty() && spec.has_default_value()) {
        Warn("no column has ", parameter.name(), ", so its default is assumed");
      } else if (columns_.params.empty() ||
                 (fit_ == Fit::kExact && !spec.has_when())) {
        missing.push_back(parameter.name());
      } else if (fit_ == Fit::kLoose) {
        Warn("no column has ", parameter.name(), ", so it counts as unknown");
      }
    }
    for (const std::string& metric : criteria_.metrics()) {
      if (!columns_.metrics.contains(metric) &&
          (fit_ == Fit::kExact || metric == criteria_.metrics().front())) {
        missing.push_back(metric);
      }
    }
    if (missing.empty()) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat(
        name_, ":", sheet_.header.line, ": no column has ", Listed(missing),
        "; the titles are ", Listed(sheet_.header.cells), "; rename one",
        fit_ == Fit::kExact ? ", or map it with --column TITLE=NAME" : ""));
  }

  void LearnMarks() {
    marks_.resize(sheet_.header.cells.size());
    for (const CsvRow& row : sheet_.rows) {
      for (size_t column = 0; column < marks_.size(); ++column) {
        marks_[column].Learn(row.Cell(column));
      }
      // Other columns may hold versions and dates.
      for (const auto* named : {&columns_.params, &columns_.metrics}) {
        for (const auto& [name, column] : *named) {
          file_mark_.Learn(row.Cell(column));
        }
      }
    }
  }

  absl::StatusOr<double> NumberAt(const CsvRow& row, size_t column,
                                  bool is_whole = false) const {
    const absl::string_view cell = row.Cell(column);
    std::optional<char> mark = marks_[column].Get();
    if (!mark) mark = file_mark_.Get();
    if (!mark && sheet_.delimiter == ',' && !absl::StrContains(cell, ',')) {
      mark = '.';
    }
    if (!mark && is_whole) mark = absl::StrContains(cell, ',') ? '.' : ',';
    const absl::StatusOr<double> number = ReadNumber(cell, mark);
    if (number.ok()) return number;
    return absl::InvalidArgumentError(absl::StrCat(
        Quoted(cell), " under ", Quoted(sheet_.header.cells[column]), " ",
        number.status().message()));
  }

  // A column of numbers is kept as a metric, in case it comes to matter.
  void ChooseOtherMetrics() {
    metrics_ = columns_.metrics;
    std::vector<std::string> ignored;
    for (const auto& [title, column] : columns_.others) {
      const size_t at = column;
      const bool has_numbers =
          std::ranges::all_of(sheet_.rows, [&](const CsvRow& row) {
            return IsBlank(row.Cell(at)) || NumberAt(row, at).ok();
          });
      if (has_numbers && metrics_.size() < kMaxOtherMetrics &&
          !validation::HasControlCharacter(title)) {
        metrics_.emplace(title, column);
      } else {
        ignored.push_back(title);
      }
    }
    if (!ignored.empty() && fit_ == Fit::kExact) {
      Warn("these columns are left out: ", Listed(ignored));
    }
  }

  // A spreadsheet respells categories that look like numbers or truth values.
  v1::ParameterValue CategoryAt(const CsvRow& row, size_t column,
                                const Parameter& parameter) const {
    const absl::string_view cell = row.Cell(column);
    std::vector<Value> readings = {std::string(cell),
                                   std::string(absl::StripPrefix(cell, "'"))};
    if (const auto number = NumberAt(row, column); number.ok()) {
      readings.emplace_back(*number);
    }
    for (const Value& reading : readings) {
      const absl::StatusOr<double> position =
          parameter.Encode(ToProto(reading));
      if (position.ok()) return parameter.Decode(*position);
    }
    std::vector<std::string> alike;
    for (const std::string& category : parameter.spec().categorical_values()) {
      const bool is_truth = absl::EqualsIgnoreCase(category, "true") ||
                            absl::EqualsIgnoreCase(category, "false");
      if (absl::EqualsIgnoreCase(category, cell) ||
          (is_truth && ReadTruth(category) == ReadTruth(cell))) {
        alike.push_back(category);
      }
    }
    return ToProto(alike.size() == 1 ? Value(alike[0]) : readings[0]);
  }

  // Nothing for a blank cell.
  absl::StatusOr<std::optional<v1::ParameterValue>> ValueAt(
      const CsvRow& row, size_t column, const Parameter& parameter) const {
    const absl::string_view cell = row.Cell(column);
    const Spec::Type type = parameter.spec().type();
    if (type == Spec::CATEGORICAL) {
      v1::ParameterValue value = CategoryAt(row, column, parameter);
      if (parameter.Encode(value).ok() || !IsBlank(cell)) return value;
    }
    if (IsBlank(cell) || absl::EqualsIgnoreCase(cell, "nan")) {
      return std::nullopt;
    }
    if (type == Spec::BOOLEAN) {
      const std::optional<bool> truth = ReadTruth(cell);
      return ToProto(truth ? Value(*truth) : Value(std::string(cell)));
    }
    const bool is_whole = parameter.Decode(0).has_int_value();
    ASSIGN_OR_RETURN(const double number, NumberAt(row, column, is_whole));
    return ToProto(Value(number));
  }

  // A value that was filled down to a row where it is inactive is dropped.
  absl::StatusOr<ParamMap> ParamsOf(const CsvRow& row) const {
    ParamMap params;
    for (const int index : space_.parents_first()) {
      const Parameter& parameter = space_.parameters()[index];
      if (space_.ParentOf(index) >= 0 &&
          !space_.IsActive(index, space_.EncodeLoosely(params))) {
        continue;
      }
      const auto column = columns_.params.find(parameter.name());
      if (column != columns_.params.end()) {
        ASSIGN_OR_RETURN(auto value, ValueAt(row, column->second, parameter));
        if (value) params[parameter.name()] = *std::move(value);
      } else if (parameter.spec().has_default_value()) {
        params[parameter.name()] = parameter.spec().default_value();
      }
    }
    if (fit_ == Fit::kLoose) return params;
    const absl::StatusOr<Point> point = space_.Encode(params);
    if (point.ok()) return space_.Decode(*point);
    return absl::InvalidArgumentError(absl::StrCat(
        point.status().message(),
        "; mend the row, widen the space with `kriger update`, or name the "
        "file in warmStart, which takes results from other spaces"));
  }

  // Why the row is no result, or "".
  std::string ReasonToSkip(const CsvRow& row, v1::Trial::State& state) const {
    const auto cell = [&row](std::optional<size_t> column) {
      return column ? row.Cell(*column) : "";
    };
    const std::string word = validation::Fold(cell(columns_.state));
    const auto* known = std::ranges::find(
        kStates, word, &std::pair<const char*, v1::Trial::State>::first);
    if (known == std::end(kStates)) {
      return "in the state " + Quoted(cell(columns_.state));
    }
    state = known->second;
    if (ReadTruth(cell(columns_.discarded)) == true) return "marked discarded";
    if (!IsBlank(cell(columns_.confirms))) return "of reruns";
    const auto is_empty = [&](const auto& named) {
      return row.Cell(named.second).empty();
    };
    if (!columns_.params.empty() &&
        std::ranges::all_of(columns_.params, is_empty)) {
      return "without parameters";
    }
    if (state == v1::Trial::FAILED) return "";
    for (const Objective& objective : criteria_.objectives()) {
      if (objective.exists() &&
          IsBlank(row.Cell(columns_.metrics.at(objective.metric())))) {
        return "without a value of " + objective.metric();
      }
      if (fit_ == Fit::kLoose) break;
    }
    return "";
  }

  absl::Status ReadRow(const CsvRow& row) {
    if (row.is_unclosed) {
      return absl::InvalidArgumentError("a quote is not closed; close it");
    }
    if (row.cells.size() > sheet_.header.cells.size()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "it has ", row.cells.size(), " cells under ",
          sheet_.header.cells.size(),
          " titles; give each column a title, and quote any cell that has "
          "the delimiter in it"));
    }
    Result result{.line = row.line};
    if (const std::string reason = ReasonToSkip(row, result.state);
        !reason.empty()) {
      skipped_[reason].push_back(row.line);
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(result.params, ParamsOf(row));
    MetricMap& values = *result.measurement.mutable_metrics();
    for (const auto& [metric, column] : metrics_) {
      if (IsBlank(row.Cell(column))) continue;
      ASSIGN_OR_RETURN(values[metric], NumberAt(row, column));
    }
    for (const Objective& objective : criteria_.objectives()) {
      const auto value = values.find(objective.metric());
      if (value != values.end() && !std::isfinite(value->second)) {
        result.state = v1::Trial::FAILED;
      }
    }
    if (const std::optional<size_t> column = columns_.duration) {
      result.seconds = ReadSeconds(
          row.Cell(*column),
          marks_[*column].Get().value_or(file_mark_.Get().value_or('.')));
    }
    table_.results.push_back(std::move(result));
    return absl::OkStatus();
  }

  const Sheet& sheet_;
  const Columns& columns_;
  const std::string& name_;
  const SearchSpace space_;
  const Criteria criteria_;
  const Fit fit_;
  std::vector<DecimalMark> marks_;
  DecimalMark file_mark_;
  std::map<std::string, size_t> metrics_;
  // Lines, by the reason.
  std::map<std::string, std::vector<int>> skipped_;
  Table table_;
};

}  // namespace

absl::StatusOr<Table> ReadTable(absl::string_view bytes,
                                const std::string& name,
                                const v1::HyperparameterSpec& spec, Fit fit,
                                const Renames& renames) {
  ASSIGN_OR_RETURN(const Sheet sheet, ReadSheet(bytes, name, spec, renames));
  return TableReader(sheet, name, spec, fit).Run();
}

}  // namespace kriger::results
