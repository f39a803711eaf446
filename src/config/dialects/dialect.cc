#include "config/dialects/dialect.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "config/dialects/vendor_block.h"
#include "config/keys.h"
#include "config/parser.h"
#include "kriger/v1/config.pb.h"

namespace kriger::config {
namespace {

constexpr Dialect kAiPlatform = {"AI Platform", "ai-platform",
                                 TranslateAiPlatform};
constexpr Dialect kVertex = {"Vertex AI", "vertex", TranslateVertex};
constexpr Dialect kOci = {"OCI", "oci", TranslateOci};

bool IsVertexCount(const Node& entry) {
  return IsOneOf(entry.key, {"maxTrialCount", "parallelTrialCount",
                             "maxFailedTrialCount"});
}

bool IsVertexKey(const Node& entry) {
  return IsOneOf(entry.key,
                 {"studySpec", "trialJobSpec", "jobSpec", "workerPoolSpecs"});
}

bool IsBareStudySpec(const Node& root) {
  const Node* parameters = root.Find("parameters");
  return parameters != nullptr && root.Find("studySpec") == nullptr &&
         std::ranges::any_of(parameters->children, [](const Node& item) {
           return item.Find("parameterId") != nullptr;
         });
}

void DissolveWrappers(Node& root, Diagnostics& diagnostics) {
  std::vector<Node> entries;
  for (Node& entry : root.children) {
    if (!IsOneOf(entry.key,
                 {"trainingInput", "hyperparameterTuningJob", "customJob"})) {
      entries.push_back(std::move(entry));
    } else if (ExpectMap(entry, entry.key, diagnostics)) {
      std::ranges::move(entry.children, std::back_inserter(entries));
    }
  }
  root.children = std::move(entries);
  DropRepeatedKeys(root, KeyMatch::kAnySpelling, diagnostics);
}

void Wrap(Node& root, const char* key, bool (*belongs)(const Node&)) {
  Node block = Extract(root, belongs);
  if (block.children.empty()) return;
  block.at = block.children.front().key_at;
  root.Add(key, std::move(block));
}

}  // namespace

const Dialect& Unwrap(Node& root, Diagnostics& diagnostics) {
  DissolveWrappers(root, diagnostics);
  if (root.Find("kind") != nullptr) return kOci;
  if (IsBareStudySpec(root)) {
    Wrap(root, "studySpec", [](const Node& entry) {
      return !FindField(*v1::StudyConfig::descriptor(), entry.key) &&
             !IsVertexKey(entry) && !IsVertexCount(entry);
    });
  }
  if (std::ranges::any_of(root.children, IsVertexKey)) return kVertex;
  if (root.Find("hyperparameters") == nullptr) {
    Wrap(root, "hyperparameters", [](const Node& entry) {
      return FindField(*v1::HyperparameterSpec::descriptor(), entry.key) !=
             nullptr;
    });
  }
  return kAiPlatform;
}

bool IsAboutTuning(const Node& entry) {
  return IsOneOf(entry.key, {"hyperparameters", "studySpec"}) ||
         IsVertexCount(entry);
}

}  // namespace kriger::config
