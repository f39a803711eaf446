// AI Platform's `trainingInput`, and the Job around it.

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "config/dialects/dialect.h"
#include "config/dialects/packages.h"
#include "config/dialects/pools.h"
#include "config/dialects/translation.h"
#include "config/scalars.h"
#include "re2/re2.h"
#include "study/validation_parts.h"

namespace kriger::config {
namespace {

// The keys of one kind of replica.
struct Role {
  const char* name;
  const char* type;
  const char* count;
  const char* config;
};

constexpr std::array<Role, 4> kRoles = {{
    {nullptr, "masterType", nullptr, "masterConfig"},
    {"WORKER", "workerType", "workerCount", "workerConfig"},
    {"PARAMETER_SERVER", "parameterServerType", "parameterServerCount",
     "parameterServerConfig"},
    {"EVALUATOR", "evaluatorType", "evaluatorCount", "evaluatorConfig"},
}};

// Its machines and counts, in the order of kRoles.
struct Tier {
  const char* name;
  std::array<const char*, 4> types;
  std::array<int, 4> counts = {};
};

constexpr Tier kTiers[] = {
    {"BASIC", {"n1-standard-4"}},
    {"BASIC_GPU", {"standard_gpu"}},
    {"BASIC_TPU", {"BASIC_TPU"}},
    {"STANDARD_1",
     {"n1-highcpu-8", "n1-highcpu-8", "n1-standard-4"},
     {1, 4, 3}},
    {"PREMIUM_1",
     {"n1-highcpu-16", "n1-highcpu-16", "n1-highmem-8"},
     {1, 19, 11}},
    {"CUSTOM", {}},
};

class AiPlatform {
 public:
  AiPlatform(VendorBlock& file, Translation& translation)
      : file_(file),
        translation_(translation),
        diagnostics_(translation.diagnostics()),
        tier_name_(file.TakeText("scaleTier")),
        module_(file.TakeText("pythonModule")),
        args_(file.TakeList("args")) {}

  void Run() {
    FindTier();
    const Pool chief = ReadPool(0);
    PutPools(chief, {ReadPool(1), ReadPool(2), ReadPool(3)}, translation_);
    PutPackagePath(file_.TakeText("packagePath"), translation_);
    PutPackageUris(file_.TakeList("packageUris"), translation_);
    TranslateVersions(chief);
    if (const Value folder = file_.TakeText("jobDir")) {
      translation_.PutOutputUri(folder);
      // Scripts that write job_dir + "model.h5" count on their slash.
      translation_.PutLastArgument(Imply(
          *folder, folder->text.ends_with('/') ? "--job-dir={trial.dir}/"
                                               : "--job-dir={trial.dir}"));
    }
  }

 private:
  void FindTier() {
    if (!tier_name_) return;
    std::vector<std::string> names;
    for (const Tier& tier : kTiers) {
      if (IsOneOf(tier_name_->text, {tier.name})) tier_ = &tier;
      names.emplace_back(tier.name);
    }
    if (tier_ != nullptr) return;
    diagnostics_.Error(tier_name_->at, "scaleTier: ", tier_name_->Describe(),
                       FindPlaceholder(tier_name_->text).empty()
                           ? " is unknown; "
                           : " is an unexpanded placeholder; ",
                       validation::Suggest(tier_name_->text, names));
  }

  // A tier on the command line replaces the machines that the file describes.
  Value UnlessTierReplaces(Value value) const {
    const bool is_replaced = value && tier_name_ && tier_ && tier_->types[0] &&
                             tier_name_->at.origin->rank > 0 &&
                             value->at.origin->rank == 0;
    return is_replaced ? std::nullopt : std::move(value);
  }

  void ReadMachines(size_t index, VendorBlock& config, Pool& pool) {
    const Role& role = kRoles[index];
    pool.machine_type = UnlessTierReplaces(file_.TakeText(role.type));
    if (role.count) pool.count = UnlessTierReplaces(file_.Take(role.count));
    VendorBlock accelerator = config.TakeBlock("acceleratorConfig");
    pool.accelerator_type = UnlessTierReplaces(accelerator.TakeText("type"));
    pool.accelerator_count = UnlessTierReplaces(accelerator.Take("count"));
    if (!tier_name_ || tier_ == nullptr || !tier_->types[index]) return;
    if (!pool.machine_type) {
      pool.machine_type = Derive(*tier_name_, tier_->types[index]);
    }
    if (!pool.count) {
      pool.count = Derive(*tier_name_, std::to_string(tier_->counts[index]));
    }
  }

  Pool ReadPool(size_t index) {
    Pool pool = {.role = kRoles[index].name};
    VendorBlock config = file_.TakeBlock(kRoles[index].config);
    ReadMachines(index, config, pool);
    if (index > 0 && !pool.count) translation_.Ignore(pool.machine_type);
    pool.image = config.TakeText("imageUri");
    pool.command = config.TakeList("containerCommand");
    pool.args = config.TakeList("containerArgs");
    config.Ignore({"diskConfig", "tpuTfVersion"});
    if (index == 0) {
      pool.command = Newer(pool.command, ModuleCommand(module_));
      pool.has_code_in_image = !module_;
      // The other replicas have the master's, unless they have their own.
      args_ = Newer(pool.args, args_);
    }
    if (index == 0 || !pool.args) pool.args = args_;
    return pool;
  }

  // Of two keys that exclude each other, the one that overrides.
  Value Newer(const Value& a, const Value& b) const {
    if (!a || !b) return a ? a : b;
    if (a->at.origin == b->at.origin) {
      diagnostics_.Error(a->key_at, a->alias, " and ", b->alias, " on line ",
                         b->key_at.line, " exclude each other; keep one");
    }
    return a->at.origin->rank > b->at.origin->rank ? a : b;
  }

  void TranslateVersions(const Pool& chief) {
    static const LazyRE2 kHasChief = {R"(2\.[1-9]\d*(\..*)?|[3-9]\..*)"};
    const Value runtime = file_.TakeText("runtimeVersion");
    translation_.Put("job.environment.runtime", runtime);
    translation_.Put("job.environment.pythonVersion",
                     file_.TakeText("pythonVersion"));
    const bool has_chief =
        file_.TakeFlag("useChiefInTfConfig") ||
        (runtime && RE2::FullMatch(runtime->text, *kHasChief));
    // A config with none of these is no job of AI Platform's.
    for (const Value& sign : {runtime, tier_name_, chief.machine_type,
                              chief.command, chief.image}) {
      if (!sign) continue;
      translation_.Put("job.chiefName",
                       Imply(*sign, has_chief ? "chief" : "master"));
    }
  }

  VendorBlock& file_;
  Translation& translation_;
  Diagnostics& diagnostics_;
  const Value tier_name_;
  const Tier* tier_ = nullptr;
  const Value module_;
  Value args_;
};

}  // namespace

void TranslateAiPlatform(VendorBlock& file, Translation& translation) {
  if (const Value inner = file.Take("trainingInput")) {
    translation.diagnostics().Error(
        inner->key_at, "trainingInput does not belong here; remove this level");
  }
  translation.Put("name", file.TakeText("jobId"));
  AiPlatform(file, translation).Run();
  VendorBlock scheduling = file.TakeBlock("scheduling");
  translation.Put("job.timeout", scheduling.Take("maxRunningTime"));
  scheduling.Ignore({"maxWaitTime", "priority", "strategy"});
  file.Refuse("predictionInput", "Kriger runs training jobs");
  file.Ignore({"region", "network", "serviceAccount", "encryptionConfig",
               "enableWebAccess", "createTime", "startTime", "endTime", "state",
               "errorMessage", "etag", "jobPosition", "trainingOutput"});
}

}  // namespace kriger::config
