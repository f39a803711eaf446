// What the checks behind validation.h share with each other and with the
// readers of config files.

#ifndef KRIGER_STUDY_VALIDATION_PARTS_H_
#define KRIGER_STUDY_VALIDATION_PARTS_H_

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/descriptor.h"
#include "kriger/v1/config.pb.h"
#include "study/validation.h"

namespace kriger::validation {

// The key that stands for `field` in a config file.
std::string KeyOf(const google::protobuf::FieldDescriptor& field);

// The steps of a Problem's path: "job.env" and "job.args[2]".
std::string KeyPath(absl::string_view path, absl::string_view key);
std::string ItemPath(absl::string_view path, int index);

// `word` without letter case or separators, so that spellings compare equal.
std::string Fold(absl::string_view word);

// `text` with its control characters spelt out.
std::string OneLine(absl::string_view text);

// A user's `text` for a message: short, on one line and in quotes.
std::string Quoted(absl::string_view text);

// "did you mean X?" if one of `choices` is close to `word`, else all of them.
std::string Suggest(absl::string_view word,
                    const std::vector<std::string>& choices);

bool HasControlCharacter(absl::string_view text);

// A proto map's keys in order, since its own order changes from run to run.
template <typename Map>
std::vector<std::string> SortedKeys(const Map& map) {
  std::vector<std::string> keys;
  keys.reserve(map.size());
  for (const auto& [key, value] : map) keys.push_back(key);
  std::sort(keys.begin(), keys.end());
  return keys;
}

struct Findings {
  std::vector<Problem> problems;
  std::set<std::string> failed_paths;
};

// One key of a config, at which problems are recorded.
class Place {
 public:
  explicit Place(Findings& findings) : findings_(&findings) {}

  Place Key(absl::string_view key) const;
  Place Item(int index) const;
  // This place, whose messages and those below it start with the name.
  Place OfParameter(absl::string_view name) const;

  const std::string& key() const { return key_; }
  // Whether there is no error here or below.
  bool ok() const;

  // Only a place's first error is kept: later ones follow from it.
  template <typename... Parts>
  void Error(const Parts&... parts) const {
    Add(Problem::Severity::kError, absl::StrCat(parts...));
  }
  template <typename... Parts>
  void Warn(const Parts&... parts) const {
    Add(Problem::Severity::kWarning, absl::StrCat(parts...));
  }

 private:
  void Add(Problem::Severity severity, const std::string& message) const;

  Findings* findings_;
  std::string path_;
  std::string key_;
  std::string prefix_;
};

// What holds for every field: text is text, numbers are finite, and enum values
// and fields are ones that this release knows.
void CheckFields(const google::protobuf::Message& message, const Place& place);

void CheckCount(int64_t count, int least, const Place& place);
void CheckDuration(const google::protobuf::Duration& duration,
                   const Place& place);
void CheckParameterName(absl::string_view name, const Place& place);
void CheckVariableName(const std::string& name, const Place& place);
void CheckCommand(const google::protobuf::RepeatedPtrField<std::string>& words,
                  const std::string& script, const Place& place);
void CheckEnvironment(const v1::EnvironmentSpec& environment, bool has_source,
                      const Place& place);
void CheckResources(const v1::Resources& resources, const Place& place);

void CheckSbatchOptions(
    const google::protobuf::RepeatedPtrField<std::string>& words,
    const Place& place);
void CheckEngineOptions(
    const google::protobuf::RepeatedPtrField<std::string>& words,
    const Place& place);

const std::vector<std::string>& ContainerEngines();

// These also normalize, and let an empty text pass.
void CheckChoice(std::string& name, const std::vector<std::string>& choices,
                 const Place& place);
void CheckAbsolute(std::string& path, const Place& place);
// An absolute path, or a remote one.
void CheckLocation(std::string& location, const Place& place);
void CheckSource(v1::SourceSpec& source, const Place& place);
void CheckInputs(google::protobuf::Map<std::string, std::string>& inputs,
                 const Place& place);
void CheckExecutorType(std::string& type, const Place& place);
// All but the type, whichever that is.
void CheckExecutorKeys(v1::ExecutorSpec& executor, const Place& place);
void CheckPodTemplate(std::string& text, const Place& place);

// The parts of a config. `block` is the place of `hyperparameters`. `place` is
// that of `params`, and for the rest that of `job`.
void CheckObjectives(v1::HyperparameterSpec& space, const Place& block);
void CheckStopping(v1::HyperparameterSpec& space, const Place& block);
void CheckParameterConstraints(const v1::HyperparameterSpec& space,
                               const Place& block);
void CheckParameters(v1::HyperparameterSpec& space, const Place& place);
void CheckPassedNames(v1::StudyConfig& config, const Place& root);
void CheckJob(v1::StudyConfig& config, const Machines& machines,
              const Place& place);
void CheckCode(v1::JobSpec& job, const Place& place);
void CheckExecutor(v1::JobSpec& job, const Place& place);
void CheckData(v1::JobSpec& job, int parallel_trials, const Place& place);
void CheckMachines(v1::JobSpec& job, const Machines& machines, bool runs,
                   const Place& place);

}  // namespace kriger::validation

#endif  // KRIGER_STUDY_VALIDATION_PARTS_H_
