#include "config/ai_platform.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "config/keys.h"
#include "config/parser.h"
#include "config/scalars.h"
#include "kriger/v1/config.pb.h"
#include "study/validation_parts.h"

namespace kriger::config {
namespace {

using validation::Fold;
using validation::Quoted;

enum class Role {
  kIdle,     // Describes Google's machines, or a past job.
  kCode,     // Says what to run, in a way that needs the cloud.
  kBlock,    // Holds more of these keys.
  kWrapper,  // Dissolved before keys are translated.
  kName,     // The rest have a counterpart.
  kArguments,
  kJobDir,
  kTimeout,
};

struct PlatformKey {
  const char* block;
  const char* key;
  Role role = Role::kIdle;
};

constexpr PlatformKey kPlatformKeys[] = {
    {"", "trainingInput", Role::kWrapper},
    {"", "jobId", Role::kName},
    {"", "args", Role::kArguments},
    {"", "jobDir", Role::kJobDir},
    {"", "pythonModule", Role::kCode},
    {"", "packageUris", Role::kCode},
    {"", "scheduling", Role::kBlock},
    {"", "masterConfig", Role::kBlock},
    {"", "workerConfig", Role::kBlock},
    {"", "parameterServerConfig", Role::kBlock},
    {"", "evaluatorConfig", Role::kBlock},
    {"", "scaleTier"},
    {"", "masterType"},
    {"", "workerType"},
    {"", "workerCount"},
    {"", "parameterServerType"},
    {"", "parameterServerCount"},
    {"", "evaluatorType"},
    {"", "evaluatorCount"},
    {"", "region"},
    {"", "runtimeVersion"},
    {"", "pythonVersion"},
    {"", "useChiefInTfConfig"},
    {"", "network"},
    {"", "serviceAccount"},
    {"", "encryptionConfig"},
    {"", "enableWebAccess"},
    {"", "createTime"},
    {"", "startTime"},
    {"", "endTime"},
    {"", "state"},
    {"", "errorMessage"},
    {"", "etag"},
    {"", "jobPosition"},
    {"", "trainingOutput"},
    {"scheduling", "maxRunningTime", Role::kTimeout},
    {"scheduling", "maxWaitTime"},
    {"scheduling", "priority"},
    {"replica", "imageUri", Role::kCode},
    {"replica", "containerCommand", Role::kCode},
    {"replica", "containerArgs", Role::kCode},
    {"replica", "acceleratorConfig"},
    {"replica", "diskConfig"},
    {"replica", "tpuTfVersion"},
};

const PlatformKey* FindPlatformKey(absl::string_view block,
                                   absl::string_view key) {
  for (const PlatformKey& known : kPlatformKeys) {
    if (block == known.block && Fold(key) == Fold(known.key)) return &known;
  }
  return nullptr;
}

std::vector<std::string> PlatformKeysOf(absl::string_view block) {
  std::vector<std::string> keys;
  for (const PlatformKey& known : kPlatformKeys) {
    if (block == known.block) keys.emplace_back(known.key);
  }
  return keys;
}

// Removes and returns the entries of `map` that satisfy `wanted`.
template <typename Predicate>
std::vector<Node> Extract(Node& map, Predicate wanted) {
  std::vector<Node> taken;
  std::vector<Node> kept;
  for (Node& entry : map.children) {
    (wanted(entry) ? taken : kept).push_back(std::move(entry));
  }
  map.children = std::move(kept);
  return taken;
}

// Whether `entry` is a map. Null passes for an empty one.
bool ExpectMap(const Node& entry, Diagnostics& diagnostics) {
  if (!entry.is_map() && !entry.is_null()) {
    diagnostics.Error(entry.at, entry.key, " must be a map, not ",
                      entry.Describe(), "; indent its keys below it");
  }
  return entry.is_map();
}

class Translator {
 public:
  Translator(Node& root, Diagnostics& diagnostics)
      : root_(root), diagnostics_(diagnostics) {
    const Node* job = root.Find("job");
    has_command_ = job != nullptr && job->FindValue("command") != nullptr;
  }

  void Run() {
    for (Node& entry : Extract(root_, [](const Node& candidate) {
           return !FindField(*v1::StudyConfig::descriptor(), candidate.key);
         })) {
      if (const PlatformKey* known = FindPlatformKey("", entry.key)) {
        Translate(std::move(entry), *known, known->key);
      } else if (!diagnostics_.is_flooded()) {
        ReportUnknown(entry);
      }
    }
    // After `args`, wherever that stands in the file.
    if (job_dir_) TranslateJobDir(*std::move(job_dir_));
    if (idle_.empty()) return;
    diagnostics_.Warn(first_idle_, "AI Platform's ", absl::StrJoin(idle_, ", "),
                      idle_.size() == 1 ? " has" : " have",
                      " no effect here; job.resources says what a trial needs");
  }

 private:
  void ReportUnknown(const Node& entry) {
    const KeyAdvice advice = ExplainKey(*v1::StudyConfig::descriptor(),
                                        entry.key, PlatformKeysOf(""));
    // Anchors need a place to be defined in, and editors add $schema.
    const bool is_aside = absl::StartsWith(entry.key, "x-") ||
                          entry.key == "$schema" ||
                          (entry.has_anchor && !advice.resembles_a_key);
    if (!is_aside) diagnostics_.Error(entry.key_at, advice.message);
  }

  void Translate(Node entry, const PlatformKey& known,
                 const std::string& path) {
    if (entry.is_null()) return;
    switch (known.role) {
      case Role::kIdle:
        if (idle_.empty()) first_idle_ = entry.key_at;
        idle_.push_back(path);
        return;
      case Role::kCode:
        return ReportCode(entry, path);
      case Role::kBlock:
        return TranslateBlock(std::move(entry), path);
      case Role::kWrapper:
        return diagnostics_.Error(entry.key_at, path,
                                  " does not belong here; remove this level");
      case Role::kName:
        Move(std::move(entry), &root_, "name");
        return;
      case Role::kArguments:
        Move(std::move(entry), JobOf(root_), "args");
        return;
      case Role::kTimeout:
        Move(std::move(entry), JobOf(root_), "timeout");
        return;
      case Role::kJobDir:
        job_dir_ = std::move(entry);
        return;
    }
  }

  void TranslateBlock(Node map, const std::string& path) {
    if (!ExpectMap(map, diagnostics_)) return;
    DropRepeatedKeys(map, KeyMatch::kAnySpelling, diagnostics_);
    const char* block = path == "scheduling" ? "scheduling" : "replica";
    for (Node& entry : map.children) {
      if (const PlatformKey* known = FindPlatformKey(block, entry.key)) {
        Translate(std::move(entry), *known, path + "." + known->key);
      } else {
        diagnostics_.Error(
            entry.key_at, "unknown key ", Quoted(entry.key), "; ",
            validation::Suggest(entry.key, PlatformKeysOf(block)));
      }
    }
  }

  void ReportCode(const Node& entry, const std::string& path) {
    if (has_command_) {
      diagnostics_.Warn(entry.key_at, path,
                        " is not supported yet; the command runs instead");
      return;
    }
    const bool names_module = path == "pythonModule" && entry.is_scalar();
    diagnostics_.Error(
        entry.key_at, path,
        " is not supported yet; run local code with job.command, or with a "
        "command such as `-- python -m ",
        names_module ? Abbreviate(entry.text, 80) : "trainer.task", "`");
  }

  // Makes `entry` the `key` of `map`, unless the command line has set that.
  // Returns it in its new place, or null.
  Node* Move(Node entry, Node* map, const std::string& key) {
    if (map == nullptr) return nullptr;
    Node* rival = map->Find(key);
    if (rival == nullptr) return &map->Add(key, std::move(entry));
    const int lead = entry.at.origin->rank - rival->at.origin->rank;
    if (lead > 0 || (lead == 0 && rival->is_null())) {
      rival->Assign(std::move(entry));
      return rival;
    }
    if (lead == 0) {
      diagnostics_.Error(entry.key_at, entry.key, " means the same as ",
                         map == &root_ ? "" : "job.", key, " on line ",
                         rival->key_at.line, "; keep one");
    }
    return nullptr;
  }

  void TranslateJobDir(Node entry) {
    Node* job = JobOf(root_);
    if (job == nullptr || (entry.is_scalar() && entry.text.empty())) return;
    const Position at = entry.at;
    Node* folder = Move(std::move(entry), job, "outputUri");
    if (folder != nullptr && IsRemote(folder->text)) {
      diagnostics_.Error(at, "a remote jobDir, ", Quoted(folder->text),
                         ", is not supported yet; give a local folder, here or "
                         "with --set jobDir=./runs");
      folder->Assign({.at = at});
    }
    Node* args = job->Find("args");
    if (args == nullptr) args = &job->Add("args", {.at = at});
    args->WrapInList();
    args->children.push_back(Node::Text("--job-dir={trial.dir}", at));
  }

  Node& root_;
  Diagnostics& diagnostics_;
  bool has_command_ = false;
  std::optional<Node> job_dir_;
  std::vector<std::string> idle_;
  Position first_idle_;
};

}  // namespace

void Unwrap(Node& root, Diagnostics& diagnostics) {
  std::vector<Node> entries;
  for (Node& entry : root.children) {
    if (Fold(entry.key) != "traininginput") {
      entries.push_back(std::move(entry));
    } else if (ExpectMap(entry, diagnostics)) {
      std::ranges::move(entry.children, std::back_inserter(entries));
    }
  }
  root.children = std::move(entries);
  DropRepeatedKeys(root, KeyMatch::kAnySpelling, diagnostics);
  if (root.Find("hyperparameters") != nullptr) return;
  Node bare = Node::Empty(Node::Kind::kMap);
  bare.children = Extract(root, [](const Node& entry) {
    const Descriptor& block = *v1::HyperparameterSpec::descriptor();
    return FindField(block, entry.key) || IsPlanned(block, entry.key);
  });
  if (bare.children.empty()) return;
  bare.at = bare.children.front().key_at;
  root.Add("hyperparameters", std::move(bare));
}

void TranslateKeys(Node& root, Diagnostics& diagnostics) {
  Translator(root, diagnostics).Run();
}

Node* JobOf(Node& root) {
  Node* job = root.Find("job");
  if (job == nullptr) job = &root.Add("job", {.at = root.at});
  if (job->is_null()) job->Assign(Node::Empty(Node::Kind::kMap, job->key_at));
  return job->is_map() ? job : nullptr;
}

}  // namespace kriger::config
