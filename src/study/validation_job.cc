// Checks what a trial runs.

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "nlohmann/json.hpp"
#include "re2/re2.h"
#include "study/executors.h"
#include "study/validation_parts.h"

namespace kriger::validation {
namespace {

using Job = v1::JobSpec;

constexpr int kDefaultGraceSeconds = 10;
constexpr int kDefaultRetries = 2;
constexpr int kMaxJsonDepth = 32;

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

// What Python's patterns have and RE2's lack, and the mend.
struct PythonFeature {
  const char* pattern;
  const char* name;
  const char* mend;
};

constexpr PythonFeature kPythonFeatures[] = {
    {R"(\(\?<?[=!])", "look-around",
     "match that text itself, outside the group"},
    {R"(\\[1-9]|\(\?P=)", "a back-reference", "write out what it stands for"},
    {R"(\\Z)", "\\Z", "write $"},
    {R"(\(\?>|[*+?}]\+)", "an atomic group or a possessive count",
     "use a plain one"},
    {R"(\(\?[a-zA-Z]*[axuL][a-zA-Z]*[:)])", "a flag other than i, m and s",
     "do without it"},
};

void ReportBadPattern(const std::string& name, const RE2& pattern,
                      const Place& place) {
  for (const PythonFeature& feature : kPythonFeatures) {
    if (!RE2::PartialMatch(pattern.pattern(), feature.pattern)) continue;
    place.Error("the pattern of ", Quoted(name), " has ", feature.name,
                ", which Python knows but RE2 does not; use RE2 syntax: ",
                feature.mend);
    return;
  }
  place.Error("the pattern of ", Quoted(name), " is not valid (",
              pattern.error(), "); use RE2 syntax");
}

void CheckPatterns(const Job& job, const Place& place) {
  static const LazyRE2 kOpenCount = {R"([^\\]\{,\d+\})"};
  for (const std::string& name : SortedKeys(job.metric_patterns())) {
    const RE2 pattern(job.metric_patterns().at(name), RE2::Quiet);
    const Place entry = place.Key(name);
    if (name.empty() || HasControlCharacter(name)) {
      entry.Error(Quoted(name), " cannot name a metric; use printable text");
    } else if (!pattern.ok()) {
      ReportBadPattern(name, pattern, entry);
    } else if (RE2::PartialMatch(pattern.pattern(), *kOpenCount)) {
      entry.Error("the pattern of ", Quoted(name),
                  " has {,N}, which is a count in Python but text in RE2; "
                  "write {0,N}");
    } else if (pattern.NumberOfCapturingGroups() == 0) {
      entry.Error("the pattern of ", Quoted(name),
                  " has no group; put the value in parentheses, as in "
                  "'loss=(\\S+)'");
    }
  }
}

void CheckJobLimits(const Job& job, const Place& place) {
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

const char* DefaultConvention(const Job& job) {
  if (!job.function().empty()) return "ubiops";
  return job.has_entrypoint() ? "oci" : "ai-platform";
}

Job::ArgStyle DefaultArgStyle(const std::string& convention) {
  if (convention == "pai" || convention == "ubiops") return Job::NONE;
  return convention == "oci" ? Job::SPACE : Job::EQUALS;
}

void FillDefaults(Job& job) {
  if (job.convention().empty()) job.set_convention(DefaultConvention(job));
  if (job.arg_style() == Job::ARG_STYLE_UNSPECIFIED) {
    job.set_arg_style(DefaultArgStyle(job.convention()));
  }
  if (!job.has_grace_period()) {
    job.mutable_grace_period()->set_seconds(kDefaultGraceSeconds);
  }
  if (!job.has_retries()) job.set_retries(kDefaultRetries);
  if (!job.has_executor()) job.mutable_executor()->set_type("local");
}

// The settings may still give slurm an engine.
void WarnOfEntryPoint(const Job& job, const Place& place) {
  if (!RunsEntryPoint(job) || RunsInImage(job) ||
      job.executor().type() == "slurm") {
    return;
  }
  place.Warn("the entry point of ", Quoted(job.image()),
             " cannot run outside a container; add --executor container, or "
             "give the job a command, as in `-- python train.py`");
}

}  // namespace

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

void CheckJob(v1::StudyConfig& config, const Machines& machines,
              const Place& place) {
  Job& job = *config.mutable_job();
  CheckChoice(*job.mutable_convention(),
              {"ai-platform", "vertex", "pai", "ubiops", "oci"},
              place.Key("convention"));
  CheckExecutor(job, place);
  CheckCode(job, place);
  CheckData(job, config.hyperparameters().max_parallel_trials(), place);
  CheckMachines(job, machines, HasCommand(config), place);
  CheckFixedParams(job, config.hyperparameters(), place.Key("fixedParams"));
  CheckVariables(job, place);
  CheckPatterns(job, place.Key("metricPatterns"));
  CheckJobLimits(job, place);

  if (job.executor().ByteSizeLong() == 0) job.clear_executor();
  if (HasCommand(config)) {
    FillDefaults(job);
    WarnOfEntryPoint(job, place.Key("image"));
  } else if (job.ByteSizeLong() == 0) {
    config.clear_job();
  } else {
    place.Warn(
        "the job has no command, so its other keys have no effect; add "
        "job.command, or give a command after --");
  }
}

}  // namespace kriger::validation
