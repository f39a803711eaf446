// Vertex AI's HyperparameterTuningJob and CustomJob.

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "config/dialects/dialect.h"
#include "config/dialects/packages.h"
#include "config/dialects/pools.h"
#include "config/dialects/translation.h"
#include "config/dialects/vertex_study.h"
#include "re2/re2.h"

namespace kriger::config {
namespace {

using Variables = std::map<std::string, std::string>;

// By a pool's position.
constexpr std::array<const char*, 4> kPoolRoles = {
    nullptr, "WORKER", "PARAMETER_SERVER", "EVALUATOR"};

// Replaces each $(NAME) that `variables` has. $$(NAME) is the text $(NAME).
std::string Expand(const std::string& text, const Variables& variables) {
  static const LazyRE2 kReference = {R"((?s)(.*?)(\$?)\$\((\w+)\))"};
  // Each variable could double the one before it.
  constexpr size_t kMaxBytes = 1 << 17;
  std::string expanded;
  re2::StringPiece rest = text;
  std::string before;
  std::string escape;
  std::string name;
  while (expanded.size() < kMaxBytes &&
         RE2::Consume(&rest, *kReference, &before, &escape, &name)) {
    const auto found = variables.find(name);
    const bool stays = !escape.empty() || found == variables.end();
    absl::StrAppend(&expanded, before,
                    stays ? absl::StrCat("$(", name, ")") : found->second);
  }
  return expanded.append(rest.data(), rest.size());
}

class JobSpec {
 public:
  explicit JobSpec(Translation& translation)
      : translation_(translation), diagnostics_(translation.diagnostics()) {}

  void Translate(VendorBlock& spec) {
    if (const Value list = spec.Take("workerPoolSpecs")) TranslatePools(*list);
    translation_.PutOutputUri(
        spec.TakeBlock("baseOutputDirectory").TakeText("outputUriPrefix"));
    VendorBlock scheduling = spec.TakeBlock("scheduling");
    translation_.Put("job.timeout", scheduling.Take("timeout"));
    if (scheduling.TakeFlag("disableRetries")) {
      translation_.Put("job.retries", Imply(scheduling.Self(), "0"));
    }
    scheduling.Ignore(
        {"restartJobOnWorkerRestart", "strategy", "maxWaitDuration"});
    spec.Ignore({"serviceAccount", "network", "reservedIpRanges",
                 "pscInterfaceConfig", "persistentResourceId", "tensorboard",
                 "protectedArtifactLocationId", "enableWebAccess",
                 "enableDashboardAccess", "experiment", "experimentRun",
                 "models"});
  }

 private:
  void TranslatePools(Node list) {
    list.WrapInList();
    std::vector<Pool> pools;
    for (const Node& item : list.children) {
      if (pools.size() == kPoolRoles.size()) {
        diagnostics_.Error(item.at,
                           "there are at most four pools: the primary replica, "
                           "workers, parameter servers and evaluators");
        break;
      }
      pools.push_back(ReadPool(item, kPoolRoles[pools.size()]));
    }
    if (pools.empty()) return;
    const Pool chief = std::move(pools.front());
    pools.erase(pools.begin());
    PutPools(chief, pools, translation_);
    PutPackageUris(packages_, translation_);
    if (!chief.count || IntegerOf(chief.count) == 1) return;
    if (IntegerOf(chief.count) &&
        std::ranges::any_of(pools, [](const Pool& pool) {
          return pool.count && IntegerOf(pool.count) != 0;
        })) {
      diagnostics_.Error(chief.count->at, chief.count->alias,
                         " must be 1 in the first pool; count the other "
                         "replicas in the second");
    } else {
      translation_.Put("job.replicas", chief.count);
    }
  }

  Pool ReadPool(const Node& item, const char* role) {
    Pool pool = {.role = role};
    VendorBlock spec(item, "workerPoolSpecs.", translation_);
    if (item.children.empty()) return pool;
    pool.count = spec.Take("replicaCount").value_or(Imply(item, "1"));
    VendorBlock machine = spec.TakeBlock("machineSpec");
    pool.machine_type = machine.TakeText("machineType");
    pool.accelerator_type = machine.TakeText("acceleratorType");
    pool.accelerator_count = machine.Take("acceleratorCount");
    machine.Ignore({"tpuTopology", "reservationAffinity", "gpuPartitionSize"});
    ReadTask(spec, pool);
    spec.Ignore({"diskSpec"});
    for (const char* key : {"nfsMounts", "lustreMounts"}) {
      spec.Refuse(key,
                  "mount the share on this machine, or name its folder under "
                  "job.inputs");
    }
    // These only speed up the others' sums.
    if (role && pool.image &&
        absl::StrContains(pool.image->text, "/reductionserver")) {
      translation_.Ignore(pool.image, "Reduction Server's ");
      pool.count.reset();
    }
    return pool;
  }

  void ReadTask(VendorBlock& spec, Pool& pool) {
    VendorBlock container = spec.TakeBlock("containerSpec");
    VendorBlock package = spec.TakeBlock("pythonPackageSpec");
    if (container.exists() && package.exists()) {
      diagnostics_.Error(package.Self().key_at,
                         "containerSpec and pythonPackageSpec exclude each "
                         "other; keep one");
      package.Discard();
    }
    if (container.exists()) {
      pool.image = container.TakeText("imageUri");
      pool.has_code_in_image = true;
      pool.command = container.TakeList("command");
    } else {
      pool.image = package.TakeText("executorImageUri");
      pool.command = ModuleCommand(package.TakeText("pythonModule"));
      AddPackages(package.TakeList("packageUris"));
    }
    VendorBlock& task = container.exists() ? container : package;
    pool.args = task.TakeList("args");
    Variables variables;
    pool.env = ReadEnv(task.TakeList("env"), variables);
    variables.insert({{"AIP_MODEL_DIR", "{trial.dir}/model/"},
                      {"AIP_CHECKPOINT_DIR", "{trial.dir}/checkpoints/"},
                      {"AIP_TENSORBOARD_LOG_DIR", "{trial.dir}/logs/"}});
    for (Value* words : {&pool.command, &pool.args}) {
      if (!*words) continue;
      for (Node& word : (*words)->children) {
        word.text = Expand(word.text, variables);
      }
    }
  }

  Value ReadEnv(const Value& list, Variables& variables) {
    if (!list) return std::nullopt;
    Node env = Derive(*list, Node::Kind::kMap);
    for (const Node& item : list->children) {
      VendorBlock variable(item, "env.", translation_);
      const Value name = variable.TakeText("name");
      const Value value = variable.TakeText("value");
      if (!name) {
        if (!variable.exists()) continue;
        diagnostics_.Error(item.at, "a variable needs a name and a value");
        variable.Discard();
        continue;
      }
      const std::string text = value ? Expand(value->text, variables) : "";
      variables[name->text] = text;
      std::erase_if(env.children,
                    [&](const Node& old) { return old.key == name->text; });
      env.Add(name->text, Imply(*name, text));
    }
    return env;
  }

  // All replicas share one environment.
  void AddPackages(const Value& uris) {
    if (!uris) return;
    if (!packages_) packages_ = Derive(*uris, Node::Kind::kList);
    for (const Node& uri : uris->children) {
      if (std::ranges::count(packages_->children, uri.text, &Node::text) == 0) {
        packages_->children.push_back(uri);
      }
    }
  }

  Translation& translation_;
  Diagnostics& diagnostics_;
  Value packages_;
};

}  // namespace

void TranslateVertex(VendorBlock& file, Translation& translation) {
  translation.PutName(file.TakeText("displayName"));
  TranslateVertexStudy(file, translation);
  PutPackagePath(file.TakeText("packagePath"), translation);
  // gcloud's file for a custom job is the spec alone.
  if (file.Has("trialJobSpec") || file.Has("jobSpec")) {
    VendorBlock spec(
        file.Take(file.Has("trialJobSpec") ? "trialJobSpec" : "jobSpec"), "",
        translation);
    JobSpec(translation).Translate(spec);
  } else {
    file.Take("trialJobSpec");
    file.Take("jobSpec");
    JobSpec(translation).Translate(file);
  }
  file.Ignore({"encryptionSpec", "state", "createTime", "startTime", "endTime",
               "updateTime", "error", "trials", "webAccessUris", "satisfiesPzi",
               "satisfiesPzs"});
}

}  // namespace kriger::config
