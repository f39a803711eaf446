// Checks what a trial runs.

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/numbers.h"
#include "nlohmann/json.hpp"
#include "re2/re2.h"
#include "study/validation_parts.h"

namespace kriger::validation {
namespace {

using Job = v1::JobSpec;

constexpr int kDefaultGraceSeconds = 10;
constexpr int kDefaultRetries = 2;
constexpr int kMaxJsonDepth = 32;
constexpr int kMaxDevices = 65536;

void CheckCommand(const Job& job, const Place& place) {
  if (!job.shell_command().empty()) {
    if (!job.command().empty()) {
      place.Error("the job has both command and shell_command; keep one");
    } else if (absl::StripAsciiWhitespace(job.shell_command()).empty()) {
      place.Error("command is blank; name the program to run");
    }
  } else if (job.command().empty()) {
    return;
  } else if (job.command(0).empty()) {
    place.Error("the command's first item is empty; name the program to run");
  } else if (job.command(0).find(' ') < job.command(0).find('/')) {
    place.Warn("the command's first item, ", Quoted(job.command(0)),
               ", is taken as one program's name; give each word its own item");
  }
}

// Gives `name` the spelling `supported`, or refuses it.
void CheckChoice(std::string& name, const std::string& supported,
                 const std::set<std::string>& planned, const Place& place,
                 absl::string_view key) {
  if (Fold(name) == Fold(supported)) {
    name = supported;
  } else if (planned.contains(Fold(name))) {
    place.Error(key, " ", Quoted(name), " is not supported yet; use ",
                supported);
  } else if (!name.empty()) {
    place.Error("unknown ", key, " ", Quoted(name), "; ",
                Suggest(name, {supported}));
  }
}

// One spelling for each value, so that equal configs compare equal.
void CheckJson(std::string& text, const Place& place) {
  using Json = nlohmann::ordered_json;
  bool too_deep = false;
  const auto watch_depth = [&](int depth, Json::parse_event_t, Json&) {
    too_deep = too_deep || depth > kMaxJsonDepth;
    return !too_deep;
  };
  const Json json = Json::parse(text, watch_depth, /*allow_exceptions=*/false);
  if (too_deep) {
    place.Error("the value is nested more than ", kMaxJsonDepth,
                " levels deep; flatten it");
  } else if (json.is_structured() || (json.is_null() && Json::accept(text))) {
    text = json.dump();
  } else {
    place.Error(Quoted(text),
                " is not a JSON list, object or null; correct it, or send it "
                "as another kind of value");
  }
}

void CheckFixedParams(Job& job, const v1::HyperparameterSpec& space,
                      const Place& place) {
  for (const std::string& name : SortedKeys(job.fixed_params())) {
    CheckParameterName(name, place.Key(name));
    const Place entry = place.Key(name).OfParameter(name);
    v1::ParameterValue& value = job.mutable_fixed_params()->at(name);
    if (std::ranges::count(space.params(), name,
                           &v1::ParameterSpec::parameter_name) > 0) {
      entry.Error(
          "it is both tuned and fixed; remove it from params or from "
          "fixedParams");
    } else if (value.kind_case() == v1::ParameterValue::KIND_NOT_SET) {
      entry.Error("it has no value; give one, or remove it from fixedParams");
    } else if (value.has_json_value()) {
      CheckJson(*value.mutable_json_value(), entry);
    }
  }
}

void CheckVariableName(const std::string& name, const Place& place) {
  static const LazyRE2 kVariable = {"[A-Za-z_][A-Za-z0-9_]*"};
  if (const size_t equals = name.find('='); equals != std::string::npos) {
    // What follows may be a secret, so it stays out of the message.
    place.Error("the variable name ", Quoted(name.substr(0, equals)),
                " is followed by '='; give the name alone");
  } else if (!RE2::FullMatch(name, *kVariable)) {
    place.Error(Quoted(name),
                " cannot name a variable; use letters, digits and "
                "underscores, and no digit first");
  } else if (name == "KRIGER_PARAMS" || name == "KRIGER_TOKEN" ||
             absl::StartsWith(name, "KRIGER_TRIAL_")) {
    place.Error(name, " is Kriger's own variable; remove it");
  }
}

void CheckVariables(const Job& job, const Place& place) {
  for (const std::string& name : SortedKeys(job.env())) {
    CheckVariableName(name, place.Key("env").Key(name));
  }
  std::set<std::string> secrets;
  for (int index = 0; index < job.secret_env_size(); ++index) {
    const std::string& name = job.secret_env(index);
    const Place item = place.Key("secretEnv").Item(index);
    CheckVariableName(name, item);
    if (job.env().contains(name)) {
      item.Error(name, " is in both env and secretEnv; keep one");
    } else if (!secrets.insert(name).second) {
      item.Error("secretEnv has ", name, " twice; remove one");
    }
  }
}

void CheckFolder(std::string& path, const Place& place) {
  if (path.starts_with('/')) {
    while (path.size() > 1 && path.back() == '/') path.pop_back();
  } else if (absl::StrContains(path, "://")) {
    place.Error("a remote ", place.key(), ", ", Quoted(path),
                ", is not supported yet; give a local folder, such as ./runs");
  } else if (!path.empty()) {
    place.Error(place.key(), " ", Quoted(path),
                " is relative, with no file to start from; give an absolute "
                "path");
  }
}

void CheckPatterns(const Job& job, const Place& place) {
  for (const std::string& name : SortedKeys(job.metric_patterns())) {
    const RE2 pattern(job.metric_patterns().at(name), RE2::Quiet);
    const Place entry = place.Key(name);
    if (name.empty() || HasControlCharacter(name)) {
      entry.Error(Quoted(name), " cannot name a metric; use printable text");
    } else if (!pattern.ok()) {
      entry.Error("the pattern of ", Quoted(name), " is not valid (",
                  pattern.error(),
                  "); use RE2 syntax, which has no look-around or "
                  "back-references");
    } else if (pattern.NumberOfCapturingGroups() == 0) {
      entry.Error("the pattern of ", Quoted(name),
                  " has no group; put the value in parentheses, as in "
                  "'loss=(\\S+)'");
    }
  }
}

void CheckDevices(double count, const Place& place) {
  if (count >= 0 && count <= kMaxDevices) return;
  place.Error(place.key(), " cannot be ", FormatNumber(count),
              "; give a number from 0 to ", kMaxDevices);
}

void CheckResources(const v1::Resources& resources, const Place& place) {
  CheckDevices(resources.cpus(), place.Key("cpus"));
  CheckDevices(resources.gpus(), place.Key("gpus"));
  if (resources.gpus() > 1 && !IsWhole(resources.gpus())) {
    place.Key("gpus").Error(
        "gpus cannot be ", FormatNumber(resources.gpus()),
        "; give a whole number, or a fraction below 1 to share a GPU");
  }
  if (resources.memory_bytes() < 0) {
    place.Key("memory").Error("memory is negative; give a size such as 16Gi");
  }
}

void CheckLimits(const Job& job, const Place& place) {
  CheckDuration(job.timeout(), place.Key("timeout"));
  CheckDuration(job.grace_period(), place.Key("gracePeriod"));
  if (job.has_timeout() && job.timeout().ByteSizeLong() == 0) {
    place.Key("timeout").Error(
        "a timeout of 0 would end every trial at once; leave it out for no "
        "limit");
  }
  if (job.retries() < 0) {
    place.Key("retries").Error("retries cannot be ", job.retries(),
                               "; make it 0 or more");
  }
}

void FillDefaults(Job& job) {
  if (job.convention().empty()) job.set_convention("ai-platform");
  if (job.arg_style() == Job::ARG_STYLE_UNSPECIFIED) {
    job.set_arg_style(Job::EQUALS);
  }
  if (!job.has_grace_period()) {
    job.mutable_grace_period()->set_seconds(kDefaultGraceSeconds);
  }
  if (!job.has_retries()) job.set_retries(kDefaultRetries);
  if (!job.has_executor()) job.mutable_executor()->set_type("local");
}

}  // namespace

void CheckJob(v1::StudyConfig& config, const Place& place) {
  Job& job = *config.mutable_job();
  CheckCommand(job, place.Key("command"));
  CheckChoice(*job.mutable_convention(), "ai-platform",
              {"vertex", "pai", "ubiops", "oci"}, place.Key("convention"),
              "convention");
  CheckChoice(*job.mutable_executor()->mutable_type(), "local",
              {"container", "docker", "podman", "apptainer", "slurm",
               "kubernetes", "worker"},
              place.Key("executor").Key("type"), "executor");
  CheckFixedParams(job, config.hyperparameters(), place.Key("fixedParams"));
  CheckVariables(job, place);
  CheckFolder(*job.mutable_working_dir(), place.Key("workingDir"));
  CheckFolder(*job.mutable_output_uri(), place.Key("outputUri"));
  CheckPatterns(job, place.Key("metricPatterns"));
  CheckResources(job.resources(), place.Key("resources"));
  CheckLimits(job, place);

  if (job.executor().ByteSizeLong() == 0) job.clear_executor();
  if (job.resources().ByteSizeLong() == 0) job.clear_resources();
  if (HasCommand(config)) {
    FillDefaults(job);
  } else if (job.ByteSizeLong() == 0) {
    config.clear_job();
  } else {
    place.Warn(
        "the job has no command, so its other keys have no effect; add "
        "job.command, or give a command after --");
  }
}

}  // namespace kriger::validation
