#include "study/revision.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/proto_time.h"
#include "base/text.h"
#include "google/protobuf/text_format.h"
#include "google/protobuf/util/message_differencer.h"
#include "study/validation_parts.h"
#include "study/values.h"

namespace kriger {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::util::MessageDifferencer;
using validation::KeyOf;
using validation::KeyPath;
using Fields = std::vector<const FieldDescriptor*>;

// Each launch reads these anew. The rest went into the job's plan.
constexpr absl::string_view kEditableJobFields[] = {
    "command",      "shell_command",   "args",      "arg_style",
    "fixed_params", "metric_patterns", "resources", "timeout",
    "grace_period", "retries"};

bool IsEditable(const FieldDescriptor& field) {
  return std::ranges::count(kEditableJobFields, field.name()) > 0;
}

bool Agree(const Message& a, const Message& b, const FieldDescriptor* field) {
  return MessageDifferencer().CompareWithFields(a, b, {field}, {field});
}

bool AgreeOn(const v1::HyperparameterSpec& a, const v1::HyperparameterSpec& b,
             std::initializer_list<const char*> names) {
  return std::ranges::all_of(names, [&](const char* name) {
    return Agree(a, b,
                 v1::HyperparameterSpec::descriptor()->FindFieldByName(name));
  });
}

Fields SetFields(const Message& message) {
  Fields fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

bool RunsCommandLine(const v1::JobSpec& job) {
  return !job.command().empty() || !job.shell_command().empty();
}

std::string FieldText(const Message& message, const FieldDescriptor& field);

std::string MessageText(const Message& message) {
  using google::protobuf::Duration;
  if (message.GetDescriptor() == v1::ParameterValue::descriptor()) {
    return ValueText(static_cast<const v1::ParameterValue&>(message));
  }
  if (message.GetDescriptor() == Duration::descriptor()) {
    return absl::FormatDuration(
        ToDuration(static_cast<const Duration&>(message)));
  }
  std::vector<std::string> parts;
  for (const FieldDescriptor* field : SetFields(message)) {
    parts.push_back(KeyOf(*field) + ": " + FieldText(message, *field));
  }
  return absl::StrCat("{", absl::StrJoin(parts, ", "), "}");
}

// `index` is -1 unless the field is repeated.
std::string ItemText(const Message& message, const FieldDescriptor& field,
                     int index) {
  const auto& fields = *message.GetReflection();
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE) {
    return MessageText(index < 0
                           ? fields.GetMessage(message, &field)
                           : fields.GetRepeatedMessage(message, &field, index));
  }
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    return index < 0 ? fields.GetString(message, &field)
                     : fields.GetRepeatedString(message, &field, index);
  }
  std::string text;
  google::protobuf::TextFormat::PrintFieldValueToString(message, &field, index,
                                                        &text);
  return text;
}

std::string FieldText(const Message& message, const FieldDescriptor& field) {
  const auto& fields = *message.GetReflection();
  if (!field.is_repeated()) {
    return fields.HasField(message, &field) ? ItemText(message, field, -1)
                                            : "unset";
  }
  std::vector<std::string> items;
  for (int index = 0; index < fields.FieldSize(message, &field); ++index) {
    if (!field.is_map()) {
      items.push_back(ItemText(message, field, index));
      continue;
    }
    const Message& pair = fields.GetRepeatedMessage(message, &field, index);
    items.push_back(ItemText(pair, *field.message_type()->map_key(), -1) +
                    ": " +
                    ItemText(pair, *field.message_type()->map_value(), -1));
  }
  if (field.is_map()) std::ranges::sort(items);
  const std::string joined = absl::StrJoin(items, ", ");
  return field.is_map() ? "{" + joined + "}" : "[" + joined + "]";
}

class ChangeList {
 public:
  std::vector<std::string> Take() { return std::move(lines_); }

  void Compare(const Message& a, const Message& b, const std::string& path) {
    const auto& fields = *a.GetReflection();
    for (int index = 0; index < a.GetDescriptor()->field_count(); ++index) {
      const FieldDescriptor& field = *a.GetDescriptor()->field(index);
      if (Agree(a, b, &field)) continue;
      const auto* type = field.message_type();
      const std::string key = KeyPath(path, KeyOf(field));
      if (type == v1::ParameterSpec::descriptor()) {
        CompareParams(static_cast<const v1::HyperparameterSpec&>(a),
                      static_cast<const v1::HyperparameterSpec&>(b));
      } else if (type != nullptr && !field.is_repeated() &&
                 type->file() == v1::StudyConfig::descriptor()->file() &&
                 type != v1::ParameterValue::descriptor()) {
        Compare(fields.GetMessage(a, &field), fields.GetMessage(b, &field),
                key == "hyperparameters" ? "" : key);
      } else {
        Add(key, Abbreviate(FieldText(a, field), 200) + " -> " +
                     Abbreviate(FieldText(b, field), 200));
      }
    }
  }

 private:
  void Add(const std::string& key, const std::string& change) {
    lines_.push_back(validation::OneLine(key + ": " + change));
  }

  void CompareParams(const v1::HyperparameterSpec& a,
                     const v1::HyperparameterSpec& b) {
    const size_t before = lines_.size();
    std::map<std::string, const v1::ParameterSpec*> old;
    for (const auto& spec : a.params()) old[spec.parameter_name()] = &spec;
    for (const v1::ParameterSpec& spec : b.params()) {
      const std::string key = "params." + spec.parameter_name();
      if (const auto same = old.extract(spec.parameter_name())) {
        Compare(*same.mapped(), spec, key);
      } else {
        Add(key, "added");
      }
    }
    for (const auto& [name, spec] : old) Add("params." + name, "removed");
    if (lines_.size() == before) Add("params", "reordered");
  }

  std::vector<std::string> lines_;
};

absl::Status RefuseChange(absl::string_view what, absl::string_view mend) {
  return absl::InvalidArgumentError(
      absl::StrCat(what, " cannot change in a study that exists; ", mend));
}

}  // namespace

std::vector<std::string> TakeEditableKeys(const v1::JobSpec& other,
                                          v1::JobSpec& job) {
  v1::JobSpec taken = other;
  // Submission has filled in the executor's other keys.
  if (taken.executor().type() == job.executor().type()) taken.clear_executor();
  if (RunsCommandLine(other) && RunsCommandLine(job)) {
    job.clear_command();
    job.clear_shell_command();
    job.clear_args();
    job.clear_fixed_params();
  }
  std::vector<std::string> left;
  for (const FieldDescriptor* field : SetFields(taken)) {
    if (IsEditable(*field)) {
      v1::JobSpec::GetReflection()->SwapFields(&taken, &job, {field});
    } else if (!Agree(taken, job, field)) {
      left.push_back("job." + KeyOf(*field));
    }
  }
  return left;
}

absl::Status CheckRevision(const v1::StudyConfig& present,
                           const v1::StudyConfig& next) {
  const std::string start_anew =
      absl::StrCat("start a new one with `warmStart: [", present.name(), "]`");
  const v1::HyperparameterSpec& a = present.hyperparameters();
  const v1::HyperparameterSpec& b = next.hyperparameters();
  if (present.name() != next.name())
    return RefuseChange("the name", start_anew);
  if (!AgreeOn(a, b,
               {"goal", "hyperparameter_metric_tag", "metrics",
                "measurement_selection_type"})) {
    return RefuseChange(
        "the objectives, their goals and measurementSelectionType", start_anew);
  }
  if (a.seed() != b.seed()) return RefuseChange("the seed", start_anew);
  if (a.params().empty() != b.params().empty()) {
    return RefuseChange("whether there are params", "start a new one");
  }
  if (HasCommand(present) != HasCommand(next) ||
      RunsCommandLine(present.job()) != RunsCommandLine(next.job())) {
    return RefuseChange("whether there is a job.command", start_anew);
  }
  const auto& job = *v1::JobSpec::descriptor();
  for (int index = 0; index < job.field_count(); ++index) {
    const FieldDescriptor* field = job.field(index);
    if (IsEditable(*field) || Agree(present.job(), next.job(), field)) continue;
    return RefuseChange("job." + KeyOf(*field), start_anew);
  }
  return absl::OkStatus();
}

bool HaveSameSpace(const v1::HyperparameterSpec& a,
                   const v1::HyperparameterSpec& b) {
  return AgreeOn(a, b, {"params", "parameter_constraints"});
}

std::vector<std::string> DescribeChanges(const v1::StudyConfig& present,
                                         const v1::StudyConfig& next) {
  ChangeList changes;
  changes.Compare(present, next, "");
  return changes.Take();
}

}  // namespace kriger
