#include "tuner/archive_format.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/encoding.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "google/protobuf/util/json_util.h"
#include "google/protobuf/util/time_util.h"
#include "nlohmann/json.hpp"
#include "study/life_cycle.h"
#include "study/validation.h"

namespace kriger::tuner {
namespace {

namespace pb = google::protobuf;
using internal::ArchivedTrial;
using internal::StudyArchive;

constexpr char kArchiveFormat[] = "kriger-study";
constexpr int kArchiveVersion = 1;

void UnquoteIntegers(const pb::Descriptor& type, nlohmann::json& object);

void UnquoteIntegers(const pb::FieldDescriptor& field, nlohmann::json& value) {
  if (field.cpp_type() == pb::FieldDescriptor::CPPTYPE_INT64) {
    value = std::stoll(value.get<std::string>());
  } else if (field.message_type() != nullptr && value.is_object()) {
    UnquoteIntegers(*field.message_type(), value);
  }
}

// Protobuf writes 64-bit integers as strings, and reads them either way.
void UnquoteIntegers(const pb::Descriptor& type, nlohmann::json& object) {
  if (type.file()->package() == "google.protobuf") return;
  for (int i = 0; i < type.field_count(); ++i) {
    const pb::FieldDescriptor& field = *type.field(i);
    const auto value = object.find(field.json_name());
    if (value == object.end()) continue;
    if (!field.is_repeated()) {
      UnquoteIntegers(field, *value);
      continue;
    }
    const auto& item =
        field.is_map() ? *field.message_type()->map_value() : field;
    for (nlohmann::json& each : *value) UnquoteIntegers(item, each);
  }
}

absl::StatusOr<std::string> PlainJson(const pb::Message& message) {
  std::string text;
  const auto status = pb::util::MessageToJsonString(message, &text);
  auto json = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!status.ok() || json.is_discarded()) {
    return absl::InternalError(absl::StrCat("cannot write the study as JSON: ",
                                            std::string(status.message())));
  }
  UnquoteIntegers(*message.GetDescriptor(), json);
  return json.dump();
}

absl::Status Damaged(absl::string_view what) {
  return absl::InvalidArgumentError(
      absl::StrCat("the exported study is damaged: ", what));
}

// Protobuf would read a null as 0, and an export has none. Returns the line of
// the first in valid JSON, or 0.
int64_t LineOfNull(absl::string_view json) {
  int64_t line = 1;
  bool is_quoted = false;
  for (size_t i = 0; i < json.size(); ++i) {
    if (json[i] == '\n') ++line;
    if (json[i] == '"') is_quoted = !is_quoted;
    if (json[i] == '\\') {
      ++i;
    } else if (!is_quoted && absl::StartsWith(json.substr(i), "null")) {
      return line;
    }
  }
  return 0;
}

bool HasEqualLists(const internal::CurveSketch& sketch) {
  const int size = sketch.steps_size();
  return sketch.reports_size() == size && sketch.levels_size() == size &&
         sketch.bests_size() == size && sketch.means_size() == size;
}

// Null if nothing is wrong.
const char* FaultOf(const ArchivedTrial& archived,
                    const StudyArchive& archive) {
  const v1::Trial& trial = archived.trial();
  const TrialRecord& record = archived.record();
  if (trial.state() == v1::Trial::STATE_UNSPECIFIED ||
      !v1::Trial::State_IsValid(trial.state())) {
    return "has no state";
  }
  if ((trial.state() == v1::Trial::RUNNING) != record.has_run() ||
      ((record.has_run() || record.lease_lapsed()) &&
       trial.attempts().empty()) ||
      record.forgotten_attempts() < 0 ||
      record.forgotten_attempts() > trial.attempts_size()) {
    return "has attempts that do not fit its state";
  }
  if (HasEnded(trial) != (record.end_order() > 0) || record.end_order() < 0 ||
      record.end_order() > archive.record().last_end_order()) {
    return "has no place among the ended trials";
  }
  if (!std::isfinite(trial.objective())) return "has no finite objective";
  if ((trial.origin() == v1::Trial::CONFIRMATION) != (trial.confirms() > 0) ||
      trial.confirms() < 0 || trial.confirms() >= trial.id()) {
    return "confirms no earlier trial";
  }
  if (!HasEqualLists(record.sketch())) return "has a broken sketch";
  if (!std::ranges::all_of(record.plan_id(), absl::ascii_isalnum)) {
    return "names no plan";
  }
  for (const internal::ArchivedReport& report : archived.reports()) {
    if (!v1::MetricChannel_IsValid(report.channel())) {
      return "has a report from no channel";
    }
  }
  return nullptr;
}

absl::Status CheckArchive(StudyArchive& archive) {
  v1::Study& study = *archive.mutable_study();
  if (const auto valid = Normalize(*study.mutable_config()); !valid.ok()) {
    return Damaged(valid.status().message());
  }
  if (study.state() == v1::Study::STATE_UNSPECIFIED ||
      !v1::Study::State_IsValid(study.state())) {
    return Damaged("the study has no state");
  }
  if (study.config_revision() != archive.earlier_configs_size() + 1) {
    return Damaged("revisions of its config are missing");
  }
  std::set<int64_t> end_orders;
  for (int64_t id = 1; const ArchivedTrial& trial : archive.trials()) {
    const int64_t order = trial.record().end_order();
    const char* fault =
        trial.trial().id() != id ? "is missing" : FaultOf(trial, archive);
    if (fault == nullptr && order > 0 && !end_orders.insert(order).second) {
      fault = "shares its place among the ended trials";
    }
    if (fault != nullptr)
      return Damaged(absl::StrCat("trial ", id, " ", fault));
    ++id;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> ArchiveHead(const StudyArchive& archive) {
  ASSIGN_OR_RETURN(const std::string rest, PlainJson(archive));
  return absl::StrCat(R"({"format":")", kArchiveFormat, R"(","formatVersion":)",
                      kArchiveVersion, ",\n", rest.substr(1, rest.size() - 2),
                      ",\n\"trials\":[");
}

absl::StatusOr<std::string> ArchiveItem(const ArchivedTrial& trial) {
  ASSIGN_OR_RETURN(const std::string text, PlainJson(trial));
  return "\n" + text;
}

absl::StatusOr<StudyArchive> ParseArchive(const std::string& bytes) {
  const DecodedText decoded = Decode(bytes);
  const std::string& text = decoded.text;
  StudyArchive archive;
  const auto strict = pb::util::JsonStringToMessage(text, &archive);
  if (!strict.ok()) {
    // Only to learn what kind of file it is.
    pb::util::JsonParseOptions lenient;
    lenient.ignore_unknown_fields = true;
    archive.Clear();
    if (!pb::util::JsonStringToMessage(text, &archive, lenient).ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat("this is not a whole file of `kriger export --json`: ",
                       Abbreviate(ToUtf8(std::string(strict.message())), 300)));
    }
  }
  if (archive.format() != kArchiveFormat) {
    return absl::InvalidArgumentError(
        "this JSON was not written by `kriger export --json`");
  }
  if (archive.format_version() > kArchiveVersion) {
    return absl::FailedPreconditionError(
        "the study was exported by a newer Kriger, and would not come in "
        "whole: upgrade Kriger");
  }
  if (!strict.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the export was edited, or written by a newer Kriger: ",
                     Abbreviate(ToUtf8(std::string(strict.message())), 300)));
  }
  if (const int64_t line = LineOfNull(text); line > 0) {
    return Damaged(absl::StrCat("line ", line, " has a null"));
  }
  RETURN_IF_ERROR(CheckArchive(archive));
  return archive;
}

}  // namespace kriger::tuner
