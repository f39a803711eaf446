#include "config/keys.h"

#include <algorithm>
#include <map>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "kriger/v1/config.pb.h"
#include "study/validation_parts.h"

namespace kriger::config {
namespace {

using validation::Fold;
using validation::KeyOf;
using validation::Quoted;

// A word of ours, and what other tools and hurried people write for it.
struct Synonyms {
  const char* word;
  const char* others;
};

// These are only suggested.
constexpr Synonyms kKeySynonyms[] = {
    {"parameterName", "name parameterid id parameter"},
    {"minValue", "min low lower minimum"},
    {"maxValue", "max high upper maximum"},
    {"scaleType", "scale log distribution"},
    {"defaultValue", "default"},
    {"categoricalValues", "choices categories values"},
    {"params", "parameters searchspace space"},
    {"goal", "direction mode"},
    {"hyperparameterMetricTag", "metric metrictag metricid objective"},
    {"metrics", "objectives directions"},
    {"metricId", "metric name"},
    {"metricConstraints", "outcomeconstraints"},
    {"parameterConstraints", "constraints"},
    {"warmStart", "warmstartconfig priorstudies transferlearningconfig"},
    {"maxTrials", "trials ntrials numtrials maxtrialcount"},
    {"maxParallelTrials", "paralleltrials paralleltrialcount parallelism"},
    {"minSteps", "minstepcount warmupsteps nwarmupsteps minresource miniter"},
    {"minDuration", "minseconds mintime"},
    {"reductionFactor", "eta"},
    {"rule", "type pruner policy"},
    {"maxDuration", "timeout maxtime maxseconds timebudget"},
    {"targetValue", "target"},
    {"maxNumTrialsNoProgress", "patience"},
    {"workingDir", "cwd workdir workingdirectory"},
    {"command", "cmd shellcommand program script"},
    {"memory", "memorybytes mem ram"},
    {"machineType", "instancetype shape shapename mastertype scaletier"},
    {"source", "sourcedir src code trainingcode"},
    {"uri", "path dir folder url"},
    {"git", "repo repository"},
    {"ref", "branch commit tag revision"},
    {"image", "imageuri"},
    {"env", "environments envs"},
    {"outputUri", "outputpath"},
    {"metricPatterns", "metricdefinitions"},
    {"fixedParams", "parameters"},
    {"replicas", "instancecount replicacount"},
    {"timeout", "maxruntime"},
    {"partition", "queue"},
    {"timeLimit", "time walltime"},
    {"gpuType", "gres gpu"},
    {"engine", "runtime"},
    {"mounts", "volumes volume binds bind"},
    {"sharedPaths", "shared"},
    {"podTemplate", "template pod podspec"},
};

// These are accepted.
constexpr Synonyms kValueSynonyms[] = {
    {"DOUBLE", "float real"},
    {"INTEGER", "int"},
    {"BOOLEAN", "bool"},
    {"TYPE_UNSPECIFIED", "parametertypeunspecified"},
    {"NONE", "scaletypeunspecified"},
    {"UNIT_LINEAR_SCALE", "linear linearscale"},
    {"UNIT_LOG_SCALE", "log logscale logarithmic"},
    {"UNIT_REVERSE_LOG_SCALE", "reverselog reverselogscale"},
    {"MAXIMIZE", "max maximise"},
    {"MINIMIZE", "min minimise"},
    {"ALGORITHM_UNSPECIFIED",
     "bayesian bayes bayesianoptimization gaussianprocessbandit"},
    {"GRID_SEARCH", "grid"},
    {"RANDOM_SEARCH", "random"},
    {"LAST_MEASUREMENT", "last"},
    {"BEST_MEASUREMENT", "best"},
    {"PARAMETER_SERVER", "ps"},
};

bool Lists(const Synonyms& synonyms, absl::string_view word) {
  const std::vector<std::string> others = absl::StrSplit(synonyms.others, ' ');
  return std::ranges::count(others, Fold(word)) > 0;
}

std::vector<std::string> KeysOf(const Descriptor& block) {
  std::vector<std::string> keys;
  for (int index = 0; index < block.field_count(); ++index) {
    const std::string key = KeyOf(*block.field(index));
    if (FindField(block, key) == block.field(index)) keys.push_back(key);
  }
  return keys;
}

// For each key, where it belongs: "under job.resources".
using Homes = std::map<std::string, std::vector<std::string>>;

void CollectHomes(const Descriptor& block, const std::string& path,
                  const std::string& home, Homes& homes) {
  for (const std::string& key : KeysOf(block)) {
    homes[key].push_back(home);
    const FieldDescriptor& field = *FindField(block, key);
    const Descriptor* inner = field.message_type();
    if (inner == nullptr || field.is_map() || inner->file() != block.file() ||
        inner == v1::ParameterValue::descriptor()) {
      continue;
    }
    const std::string inner_path = validation::KeyPath(path, key);
    CollectHomes(
        *inner, inner_path,
        (field.is_repeated() ? "in an item of " : "under ") + inner_path,
        homes);
  }
}

const Homes& AllHomes() {
  static const Homes& homes = *[] {
    auto* all = new Homes;
    CollectHomes(*v1::StudyConfig::descriptor(), "", "at the top level", *all);
    return all;
  }();
  return homes;
}

// Whether `block` is a part of a study's config, whose other parts may be where
// a key belongs.
bool IsInConfig(const Descriptor& block) {
  return block.file() == v1::StudyConfig::descriptor()->file() &&
         &block != v1::RunSpec::descriptor();
}

// Where an engine's own words go, which an executor has no keys for.
constexpr Synonyms kEngineWords[] = {
    {"it is an option of sbatch, so it goes in sbatchOptions, as --name=value",
     "constraint reservation exclude nodelist exclusive nice mailuser mailtype "
     "dependency licenses"},
    {"it is part of a pod, so it goes under podTemplate.spec",
     "nodeselector tolerations affinity serviceaccountname imagepullsecrets "
     "priorityclassname runtimeclassname securitycontext"},
    {"it is an option of the engine, so it goes in engineOptions, as "
     "--name=value",
     "shmsize network ipc privileged"},
    {"further words go in sbatchOptions or engineOptions",
     "options extraoptions extraargs flags"},
    {"modules are loaded by job.setup, as in `setup: module load cuda`",
     "module modules"},
};

// A mend for a key that holds more than its author meant it to.
std::optional<std::string> ExplainSpelling(const Descriptor& block,
                                           absl::string_view key) {
  if (&block == v1::EnvironmentSpec::descriptor() && !key.empty() &&
      absl::AsciiStrToUpper(key) == key) {
    return "if this is a variable, it goes under job.env";
  }
  for (const Synonyms& words : kEngineWords) {
    if (&block == v1::ExecutorSpec::descriptor() && Lists(words, key)) {
      return words.word;
    }
  }
  if (absl::StrContains(key, "\u00A0")) {
    return "replace its no-break spaces with ordinary ones";
  }
  if (key.find_first_of(":=") != absl::string_view::npos) {
    return "write 'key: value', with a space after the colon";
  }
  return std::nullopt;
}

}  // namespace

const FieldDescriptor* FindField(const Descriptor& block,
                                 absl::string_view key) {
  const std::string folded = Fold(key);
  for (int index = 0; index < block.field_count(); ++index) {
    if (Fold(KeyOf(*block.field(index))) == folded) return block.field(index);
  }
  return nullptr;
}

KeyAdvice ExplainKey(const Descriptor& block, absl::string_view key,
                     const std::vector<std::string>& others) {
  const std::string unknown = absl::StrCat("unknown key ", Quoted(key), "; ");
  const auto suggest = [&](const std::string& meant) {
    return KeyAdvice{absl::StrCat(unknown, "did you mean ", meant, "?"), meant};
  };
  if (const auto mend = ExplainSpelling(block, key)) return {unknown + *mend};
  for (const Synonyms& synonyms : kKeySynonyms) {
    if (!Lists(synonyms, key) || !FindField(block, synonyms.word)) continue;
    KeyAdvice advice = suggest(synonyms.word);
    if (Fold(key) == "values") {
      advice.message.insert(advice.message.size() - 1, " or discreteValues");
    }
    return advice;
  }
  for (const auto& [known, homes] : AllHomes()) {
    if (!IsInConfig(block) || Fold(known) != Fold(key)) continue;
    return {absl::StrCat(known, " does not belong here; it goes ",
                         absl::StrJoin(homes, ", or "))};
  }
  std::vector<std::string> nearby = KeysOf(block);
  nearby.insert(nearby.end(), others.begin(), others.end());
  if (const auto meant = ClosestMatch(key, nearby)) return suggest(*meant);
  if (const auto far = ClosestMatch(key, validation::SortedKeys(AllHomes()));
      far && IsInConfig(block)) {
    return {.message = absl::StrCat(unknown, "did you mean ", *far,
                                    "? It goes ", AllHomes().at(*far).front()),
            .resembles_a_key = false};
  }
  return {.message = absl::StrCat(unknown, "the keys here are ",
                                  absl::StrJoin(KeysOf(block), ", ")),
          .resembles_a_key = false};
}

absl::StatusOr<int> ParseEnum(const google::protobuf::EnumDescriptor& type,
                              absl::string_view text) {
  std::vector<std::string> names;
  for (int index = 0; index < type.value_count(); ++index) {
    const std::string& name = type.value(index)->name();
    if (Fold(name) == Fold(text)) return type.value(index)->number();
    if (name == "ALGORITHM_UNSPECIFIED") names.emplace_back("BAYESIAN");
    if (!name.ends_with("UNSPECIFIED")) names.push_back(name);
  }
  for (const Synonyms& synonyms : kValueSynonyms) {
    const auto* value = type.FindValueByName(synonyms.word);
    if (value != nullptr && Lists(synonyms, text)) return value->number();
  }
  const bool is_planned =
      type.name() == "Algorithm" && Fold(text) == "populationbasedtraining";
  return absl::InvalidArgumentError(absl::StrCat(
      Quoted(text), is_planned ? " is not supported yet; " : " is unknown; ",
      validation::Suggest(text, names)));
}

}  // namespace kriger::config
