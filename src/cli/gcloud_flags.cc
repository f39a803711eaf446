#include "cli/gcloud_flags.h"

#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "base/text.h"

namespace kriger::cli {
namespace {

using Words = std::vector<std::string>;

// How a flag's value is written.
enum class Form {
  kText,
  kChoice,       // basic-gpu for BASIC_GPU
  kList,         // a,b
  kLabels,       // key=value,key=value
  kAccelerator,  // count=2,type=nvidia-tesla-t4
};

struct KeyFlag {
  Flag flag;
  const char* key;
  Form form = Form::kText;
};

constexpr char kAccelerator[] = "count=N,type=TYPE";

constexpr KeyFlag kKeyFlags[] = {
    {{"--package-path", "FOLDER", "The Python package with the code"},
     "packagePath"},
    {{"--module-name", "MODULE", "The module to run, such as trainer.task"},
     "pythonModule"},
    {{"--packages", "PACKAGE,...", "Archives to install: paths or URIs"},
     "packageUris",
     Form::kList},
    {{"--job-dir", "PATH_OR_URI", "Where the outputs go"}, "jobDir"},
    {{"--scale-tier", "TIER", "The machines, such as basic-gpu or custom"},
     "scaleTier",
     Form::kChoice},
    {{"--runtime-version", "VERSION",
      "Chooses an environment of your settings"},
     "runtimeVersion"},
    {{"--python-version", "VERSION", "The same, if the runtime has none"},
     "pythonVersion"},
    {{"--labels", "KEY=VALUE,...", "Label the study"}, "labels", Form::kLabels},
    {{"--master-machine-type", "TYPE", "The chief's machine"}, "masterType"},
    {{"--master-accelerator", kAccelerator, "The chief's GPUs"},
     "masterConfig.acceleratorConfig",
     Form::kAccelerator},
    {{"--master-image-uri", "IMAGE", "The chief's image"},
     "masterConfig.imageUri"},
    {{"--worker-count", "N", "Workers beside the chief"}, "workerCount"},
    {{"--worker-machine-type", "TYPE", "A worker's machine"}, "workerType"},
    {{"--worker-accelerator", kAccelerator, "A worker's GPUs"},
     "workerConfig.acceleratorConfig",
     Form::kAccelerator},
    {{"--worker-image-uri", "IMAGE", "A worker's image"},
     "workerConfig.imageUri"},
    {{"--parameter-server-count", "N", "Parameter servers"},
     "parameterServerCount"},
    {{"--parameter-server-machine-type", "TYPE",
      "A parameter server's machine"},
     "parameterServerType"},
    {{"--parameter-server-accelerator", kAccelerator,
      "A parameter server's GPUs"},
     "parameterServerConfig.acceleratorConfig",
     Form::kAccelerator},
    {{"--parameter-server-image-uri", "IMAGE", "A parameter server's image"},
     "parameterServerConfig.imageUri"},
    {{"--use-chief-in-tf-config", "BOOLEAN",
      "Call the chief \"chief\" in TF_CONFIG"},
     "useChiefInTfConfig"},
    {{"--max-failed-trial-count", "N", "Sets hyperparameters.maxFailedTrials"},
     "hyperparameters.maxFailedTrials"},
    {{"--algorithm", "ALGORITHM", "Such as grid-search or random-search"},
     "hyperparameters.algorithm",
     Form::kChoice},
};

constexpr Flag kIgnoredFlags[] = {
    {"--region", "REGION"},
    {"--staging-bucket", "BUCKET"},
    {"--service-account", "ACCOUNT"},
    {"--network", "NETWORK"},
    {"--enable-web-access"},
    {"--enable-dashboard-access"},
    {"--tpu-tf-version", "VERSION"},
    {"--kms-key", "KEY"},
    {"--kms-keyring", "KEYRING"},
    {"--kms-location", "LOCATION"},
    {"--kms-project", "PROJECT"},
    // Those of every gcloud command.
    {"--project", "PROJECT"},
    {"--account", "ACCOUNT"},
    {"--billing-project", "PROJECT"},
    {"--configuration", "NAME"},
    {"--impersonate-service-account", "ACCOUNT"},
    {"--access-token-file", "FILE"},
    {"--trace-token", "TOKEN"},
    {"--format", "FORMAT"},
    {"--flatten", "KEY"},
    {"--verbosity", "LEVEL"},
    {"-q,--quiet"},
    {"--log-http"},
    {"--user-output-enabled"},
    {"--no-user-output-enabled"},
};

// The items of every use of a flag. As in gcloud, "^:^a:b" names a separator
// other than the comma.
Words Items(const Words& values) {
  Words items;
  for (absl::string_view value : values) {
    absl::string_view separator = ",";
    const size_t end = value.find('^', 2);
    if (!value.empty() && value[0] == '^' && end != absl::string_view::npos) {
      separator = value.substr(1, end - 1);
      value.remove_prefix(end + 1);
    }
    const Words more = absl::StrSplit(value, separator, absl::SkipEmpty());
    items.insert(items.end(), more.begin(), more.end());
  }
  return items;
}

absl::StatusOr<std::map<std::string, std::string>> Pairs(const Flag& flag,
                                                         const Words& values) {
  std::map<std::string, std::string> pairs;
  for (const std::string& item : Items(values)) {
    const size_t equals = item.find('=');
    // In a setting's key, a bracket would start an index.
    if (equals == 0 || equals == std::string::npos || item[0] == '[' ||
        !IsUtf8(item)) {
      return absl::InvalidArgumentError(absl::StrCat(
          flag.names, " takes ", flag.value, ", not '", item, "'"));
    }
    pairs[item.substr(0, equals)] = item.substr(equals + 1);
  }
  return pairs;
}

std::string YamlChoice(absl::string_view choice) {
  return YamlText(
      absl::AsciiStrToUpper(absl::StrReplaceAll(choice, {{"-", "_"}})));
}

std::string YamlList(const Words& items) {
  const auto append = [](std::string* out, const std::string& item) {
    out->append(YamlText(item));
  };
  return absl::StrCat("[", absl::StrJoin(items, ", ", append), "]");
}

absl::StatusOr<std::string> YamlOf(const KeyFlag& known, const Words& values) {
  if (known.form == Form::kText) return YamlText(values.back());
  if (known.form == Form::kChoice) return YamlChoice(values.back());
  if (known.form == Form::kList) return YamlList(Items(values));
  ASSIGN_OR_RETURN(const auto pairs, Pairs(known.flag, values));
  if (pairs.size() != 2 || !pairs.contains("count") ||
      !pairs.contains("type")) {
    return absl::InvalidArgumentError(absl::StrCat(known.flag.names, " takes ",
                                                   kAccelerator, ", not '",
                                                   values.back(), "'"));
  }
  return absl::StrCat("{count: ", YamlText(pairs.at("count")),
                      ", type: ", YamlChoice(pairs.at("type")), "}");
}

}  // namespace

std::vector<Flag> GcloudFlags() {
  std::vector<Flag> flags;
  for (const KeyFlag& known : kKeyFlags) flags.push_back(known.flag);
  flags.insert(flags.end(), std::begin(kIgnoredFlags), std::end(kIgnoredFlags));
  return flags;
}

absl::StatusOr<std::vector<FlagSetting>> GcloudSettings(
    const Arguments& arguments) {
  std::vector<FlagSetting> settings;
  for (const KeyFlag& known : kKeyFlags) {
    const char* const flag = known.flag.names;
    if (!arguments.Has(flag)) continue;
    if (known.form != Form::kLabels) {
      ASSIGN_OR_RETURN(std::string yaml, YamlOf(known, arguments.All(flag)));
      settings.push_back({flag, known.key, std::move(yaml)});
      continue;
    }
    ASSIGN_OR_RETURN(const auto labels, Pairs(known.flag, arguments.All(flag)));
    for (const auto& [name, value] : labels) {
      settings.push_back(
          {flag, absl::StrCat(known.key, ".", name), YamlText(value)});
    }
  }
  if (arguments.Has(Arguments::kCommand)) {
    settings.push_back({"the arguments after --", "args",
                        YamlList(arguments.All(Arguments::kCommand))});
  }
  return settings;
}

std::vector<std::string> IgnoredFlags(const Arguments& arguments) {
  Words given;
  for (const Flag& flag : kIgnoredFlags) {
    if (arguments.Has(flag.name())) given.push_back(flag.name());
  }
  return given;
}

}  // namespace kriger::cli
