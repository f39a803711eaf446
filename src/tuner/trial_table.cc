// The Tuner's call that gives a study's trials by column.

#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "kriger/v1/dashboard.pb.h"
#include "tuner/tuner.h"

namespace kriger::tuner {
namespace {

constexpr double kAbsent = std::numeric_limits<double>::quiet_NaN();
// They bound a page, and so the time for which the study's lock is held.
constexpr int kMaxRows = 2500;
constexpr size_t kMaxBytes = size_t{2} << 20;

// How far a client has read. A pass goes through the trials by id, in pages,
// and sends those that have changed since the pass before it began.
struct Cursor {
  // Versions can be compared only within one of these.
  std::string epoch;
  int64_t since_version = 0;
  // These two are 0 between passes.
  int64_t pass_version = 0;
  int64_t last_id = 0;

  static std::optional<Cursor> Parse(const std::string& text) {
    const std::vector<std::string> parts = absl::StrSplit(text, '.');
    Cursor cursor{.epoch = parts[0]};
    if (parts.size() != 4 ||
        !absl::SimpleAtoi(parts[1], &cursor.since_version) ||
        !absl::SimpleAtoi(parts[2], &cursor.pass_version) ||
        !absl::SimpleAtoi(parts[3], &cursor.last_id) || cursor.last_id < 0) {
      return std::nullopt;
    }
    return cursor;
  }

  std::string Text() const {
    return absl::StrCat(epoch, ".", since_version, ".", pass_version, ".",
                        last_id);
  }
};

std::string EpochOf(const LiveStudy& study) {
  return absl::StrCat(absl::ToUnixNanos(study.load_time()), "-",
                      study.record().study().config_revision());
}

// The number that a double holds exactly, if `value` is one.
std::optional<double> ExactNumber(const v1::ParameterValue& value) {
  constexpr int64_t kLargest = int64_t{1} << 53;
  if (value.has_double_value()) return value.double_value();
  if (value.has_int_value() && value.int_value() >= -kLargest &&
      value.int_value() <= kLargest) {
    return static_cast<double>(value.int_value());
  }
  return std::nullopt;
}

double Milliseconds(const google::protobuf::Timestamp& time) {
  return static_cast<double>(absl::ToUnixMillis(ToTime(time)));
}

std::optional<v1::Trial> DetailsOf(const v1::Trial& trial) {
  v1::Trial details;
  details.set_reason(trial.reason());
  details.set_discarded(trial.discarded());
  details.set_display_name(trial.display_name());
  *details.mutable_violations() = trial.violations();
  details.set_confirms(trial.confirms());
  if (trial.has_duration()) *details.mutable_duration() = trial.duration();
  if (trial.has_early_stop()) {
    details.mutable_early_stop()->set_outcome(trial.early_stop().outcome());
  }
  if (trial.attempts_size() > 1) {
    for (const v1::Attempt& attempt : trial.attempts()) {
      v1::Attempt& times = *details.add_attempts();
      if (attempt.has_start_time())
        *times.mutable_start_time() = attempt.start_time();
      if (attempt.has_end_time())
        *times.mutable_end_time() = attempt.end_time();
    }
  }
  if (details.ByteSizeLong() == 0) return std::nullopt;
  details.set_id(trial.id());
  return details;
}

class TableBuilder {
 public:
  bool IsFull() const {
    const size_t cells = (params_.size() + metrics_.size()) * rows();
    return rows() >= kMaxRows || cells * sizeof(double) + bytes_ > kMaxBytes;
  }

  void Add(const v1::Trial& trial) {
    for (const auto& [name, value] : trial.params()) {
      params_[name].emplace_back(rows(), value);
      bytes_ += value.string_value().size() + value.json_value().size();
    }
    for (const auto* values : {&trial.metrics(), &trial.outcomes()}) {
      for (const auto& [name, value] : *values) {
        std::vector<double>& column = metrics_[name];
        column.resize(rows() + 1, kAbsent);
        column.back() = value;
      }
    }
    table_.add_ids(static_cast<int32_t>(trial.id()));
    table_.add_states(trial.state());
    table_.add_origins(trial.origin());
    table_.add_objectives(trial.has_objective() ? trial.objective() : kAbsent);
    table_.add_steps(trial.has_step() ? static_cast<double>(trial.step())
                                      : kAbsent);
    table_.add_start_times(
        trial.has_start_time() ? Milliseconds(trial.start_time()) : kAbsent);
    table_.add_end_times(trial.has_end_time() ? Milliseconds(trial.end_time())
                                              : kAbsent);
    if (std::optional<v1::Trial> details = DetailsOf(trial)) {
      bytes_ += details->ByteSizeLong();
      *table_.add_details() = *std::move(details);
    }
  }

  v1::TrialTable Finish() && {
    for (const auto& [name, cells] : params_) {
      v1::TrialTable::Column& column = *table_.add_params();
      column.set_name(name);
      column.mutable_values()->Resize(rows(), kAbsent);
      Fill(cells, column);
    }
    for (const auto& [name, values] : metrics_) {
      v1::TrialTable::Column& column = *table_.add_metrics();
      column.set_name(name);
      column.mutable_values()->Add(values.begin(), values.end());
      column.mutable_values()->Resize(rows(), kAbsent);
    }
    return std::move(table_);
  }

 private:
  // A parameter's values, each with its row.
  using Cells = std::vector<std::pair<int, v1::ParameterValue>>;

  static void Fill(const Cells& cells, v1::TrialTable::Column& column) {
    bool is_numeric = true;
    for (const auto& [row, value] : cells) {
      const std::optional<double> number = ExactNumber(value);
      is_numeric = is_numeric && number.has_value();
      column.set_values(row, number.value_or(kAbsent));
    }
    if (is_numeric) return;
    std::map<std::string, int> positions;
    for (const auto& [row, value] : cells) {
      const auto [position, is_new] = positions.try_emplace(
          value.SerializeAsString(), column.levels_size());
      if (is_new) *column.add_levels() = value;
      column.set_values(row, position->second);
    }
  }

  int rows() const { return table_.ids_size(); }

  v1::TrialTable table_;
  std::map<std::string, Cells> params_;
  std::map<std::string, std::vector<double>> metrics_;
  // Of what is not a number.
  size_t bytes_ = 0;
};

}  // namespace

absl::StatusOr<v1::TabulateTrialsResponse> Tuner::TabulateTrials(
    const v1::TabulateTrialsRequest& request) {
  std::optional<Cursor> cursor = Cursor::Parse(request.cursor());
  if (!cursor && !request.cursor().empty()) {
    return absl::InvalidArgumentError(
        "cursor is not one that this call has given");
  }
  ASSIGN_OR_RETURN(Locked locked, LockStudy(request.parent()));
  const LiveStudy& study = *locked.study;
  v1::TabulateTrialsResponse response;
  if (!cursor || cursor->epoch != EpochOf(study)) {
    cursor = Cursor{.epoch = EpochOf(study)};
    response.set_reset(true);
  }
  if (cursor->since_version == study.version()) {
    response.set_cursor(request.cursor());
    return response;
  }

  if (cursor->last_id == 0) cursor->pass_version = study.version();
  TableBuilder table;
  const int64_t count = std::ssize(study.trials());
  while (cursor->last_id < count && !table.IsFull()) {
    const int64_t id = ++cursor->last_id;
    if (study.trial(id).version > cursor->since_version)
      table.Add(study.View(id));
  }
  *response.mutable_study() = study.View();
  locked.lock.unlock();

  response.set_more(cursor->last_id < count);
  if (!response.more()) {
    cursor =
        Cursor{.epoch = cursor->epoch, .since_version = cursor->pass_version};
  }
  response.set_cursor(cursor->Text());
  *response.mutable_table() = std::move(table).Finish();
  return response;
}

}  // namespace kriger::tuner
