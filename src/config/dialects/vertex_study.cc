#include "config/dialects/vertex_study.h"

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "config/scalars.h"
#include "re2/re2.h"

namespace kriger::config {
namespace {

// A null that gives a missing key the vendor's name in messages.
Node Missing(const Node& block, const char* alias) {
  return {.at = block.key_at, .alias = alias};
}

// Vertex AI nests conditional parameters in their parents; here they are a flat
// list.
class Parameters {
 public:
  explicit Parameters(Translation& translation)
      : translation_(translation), diagnostics_(translation.diagnostics()) {}

  Node Translate(const Node& list) {
    for (const Node& item : list.children) Add(item, -1, std::nullopt);
    SeparateNamesakes();
    Node params = Derive(list, Node::Kind::kList);
    for (Entry& entry : entries_) {
      if (entry.parent >= 0) {
        Put(entry.node, "when.parent",
            Imply(entry.node, entries_[entry.parent].name));
      }
      params.children.push_back(std::move(entry.node));
    }
    return params;
  }

 private:
  struct Entry {
    Node node;
    std::string name;
    int parent = -1;
    // One of the parent's values at which it exists.
    std::string condition;
  };

  void Add(const Node& item, int parent, const Value& values) {
    VendorBlock spec(item, "parameters.", translation_);
    if (!spec.exists()) return;
    Node node = spec.Self();
    const Node name =
        spec.TakeText("parameterId").value_or(Missing(node, "parameterId"));
    Put(node, "parameterName", name);
    Put(node, "scaleType", spec.Take("scaleType"));
    Put(node, "when.values", values);
    const Value children = spec.TakeList("conditionalParameterSpecs");
    if (!ReadDomain(spec, node)) return;
    const int index = static_cast<int>(entries_.size());
    entries_.push_back({std::move(node), name.text, parent,
                        values ? values->children.front().text : ""});
    if (!children) return;
    for (const Node& child : children->children) AddConditional(child, index);
  }

  void AddConditional(const Node& item, int parent) {
    VendorBlock conditional(item, "conditionalParameterSpecs.", translation_);
    if (!conditional.exists()) return;
    Value values;
    int conditions = 0;
    for (const char* key : {"parentDiscreteValues", "parentIntValues",
                            "parentCategoricalValues"}) {
      if (Value listed = conditional.TakeBlock(key).TakeList("values")) {
        values = std::move(listed);
        ++conditions;
      }
    }
    const Value spec = conditional.Take("parameterSpec");
    if (spec && conditions == 1) return Add(*spec, parent, values);
    diagnostics_.Error(item.at,
                       "a conditional parameter needs parameterSpec, and the "
                       "values of just one of parentCategoricalValues, "
                       "parentIntValues and parentDiscreteValues");
  }

  // Returns false after an error.
  bool ReadDomain(VendorBlock& spec, Node& node) {
    struct Domain {
      const char* key;
      const char* type;
      const char* list;
    };
    static constexpr Domain kDomains[] = {
        {"doubleValueSpec", "DOUBLE", nullptr},
        {"integerValueSpec", "INTEGER", nullptr},
        {"categoricalValueSpec", "CATEGORICAL", "categoricalValues"},
        {"discreteValueSpec", "DISCRETE", "discreteValues"}};
    int found = 0;
    for (const auto& [key, type, list] : kDomains) {
      VendorBlock domain = spec.TakeBlock(key);
      if (!domain.exists()) continue;
      ++found;
      Put(node, "type", Imply(domain.Self(), type));
      Put(node, "defaultValue", domain.Take("defaultValue"));
      if (list == nullptr) {
        ReadRange(domain, node);
      } else {
        Put(node, list,
            domain.Take("values").value_or(Missing(domain.Self(), "values")));
      }
    }
    if (found == 1) return true;
    diagnostics_.Error(node.at,
                       "a parameter needs just one of doubleValueSpec, "
                       "integerValueSpec, categoricalValueSpec and "
                       "discreteValueSpec");
    return false;
  }

  // Vertex AI leaves out a bound of 0 when it prints a job.
  static void ReadRange(VendorBlock& domain, Node& node) {
    Value low = domain.Take("minValue");
    Value high = domain.Take("maxValue");
    if (high && !low) low = Imply(*high, "0");
    if (low && !high && ParseReal(low->text).value_or(0) < 0) {
      high = Imply(*low, "0");
    }
    Put(node, "minValue", std::move(low));
    Put(node, "maxValue", std::move(high));
  }

  // Children that share a name get their conditions added to it.
  void SeparateNamesakes() {
    static const LazyRE2 kUnwanted = {R"([^\w.-]+)"};
    std::map<std::string, int> uses;
    for (const Entry& entry : entries_) ++uses[entry.name];
    for (Entry& entry : entries_) {
      if (entry.parent < 0 || entry.name.empty() || uses[entry.name] < 2) {
        continue;
      }
      RE2::GlobalReplace(&entry.condition, *kUnwanted, "_");
      const std::string stem = entry.name + "_" + entry.condition.substr(0, 40);
      entry.name = stem;
      for (int copy = 2; !uses.emplace(entry.name, 1).second; ++copy) {
        entry.name = absl::StrCat(stem, "_", copy);
      }
      const Node passed_name = *entry.node.Find("parameterName");
      Put(entry.node, "parameterName", Derive(passed_name, entry.name));
      Put(entry.node, "passedAs", passed_name);
    }
  }

  Translation& translation_;
  Diagnostics& diagnostics_;
  std::vector<Entry> entries_;
};

// A metric with a safetyConfig is a limit, not an objective.
Node TranslateSafety(VendorBlock& safety, const Node& metric) {
  Node limit = Derive(metric, Node::Kind::kMap);
  const Node* id = metric.FindValue("metricId");
  Put(limit, "metricId", id != nullptr ? Value(*id) : std::nullopt);
  const Node* goal = metric.FindValue("goal");
  const bool minimizes = goal != nullptr && IsOneOf(goal->text, {"MINIMIZE"});
  Put(limit, minimizes ? "maxValue" : "minValue",
      safety.Take("safetyThreshold").value_or(Imply(safety.Self(), "0")));
  safety.Ignore({"desiredMinSafeTrialsFraction"});
  return limit;
}

void TranslateMetrics(const Value& metrics, Translation& translation) {
  if (!metrics) return;
  Node objectives = Derive(*metrics, Node::Kind::kList);
  Node limits = objectives;
  for (const Node& item : metrics->children) {
    VendorBlock metric(item, "metrics.", translation);
    if (!metric.exists()) continue;
    Node node = metric.Self();
    Put(node, "metricId", metric.TakeText("metricId"));
    Put(node, "goal", metric.Take("goal"));
    if (VendorBlock safety = metric.TakeBlock("safetyConfig");
        safety.exists()) {
      limits.children.push_back(TranslateSafety(safety, node));
    } else {
      objectives.children.push_back(std::move(node));
    }
  }
  if (!limits.children.empty()) {
    translation.Put("hyperparameters.metricConstraints", std::move(limits));
  }
  if (objectives.children.size() == 1) {
    Node& only = objectives.children.front();
    translation.Put("hyperparameters.hyperparameterMetricTag",
                    only.Take("metricId"));
    translation.Put("hyperparameters.goal", only.Take("goal"));
  } else if (objectives.children.empty() &&
             metrics->children.front().is_map()) {
    translation.diagnostics().Error(
        metrics->at,
        "every metric has a safetyConfig; add one without, to be optimized");
  } else {
    translation.Put("hyperparameters.metrics", std::move(objectives));
  }
}

void TranslateMinSteps(VendorBlock& convex, Translation& translation) {
  Value least = convex.Take("minStepCount");
  const Value most = convex.Take("maxStepCount");
  if (!least && most) {
    const std::optional<int64_t> steps = IntegerOf(most);
    least = steps ? Derive(*most, absl::StrCat(*steps / 10)) : *most;
  }
  translation.Put("hyperparameters.earlyStopping.minSteps", std::move(least));
  convex.Ignore({"minMeasurementCount", "learningRateParameterName",
                 "updateAllStoppedTrials"});
}

void TranslateEarlyStopping(VendorBlock& study, Translation& translation) {
  std::string first;
  for (const char* key :
       {"medianAutomatedStoppingSpec", "decayCurveStoppingSpec",
        "convexAutomatedStoppingSpec"}) {
    VendorBlock spec = study.TakeBlock(key);
    if (!spec.exists()) continue;
    const Node self = spec.Self();
    if (!first.empty()) {
      translation.diagnostics().Error(self.key_at, first, " and ", self.alias,
                                      " exclude each other; keep one");
    }
    first = self.alias;
    const absl::string_view name = key;
    translation.Put("hyperparameters.earlyStopping.rule",
                    Derive(self, name[0] == 'm' ? "MEDIAN" : "FORECAST"));
    if (name[0] == 'c') TranslateMinSteps(spec, translation);
    if (spec.TakeFlag("useElapsedDuration")) {
      translation.diagnostics().Warn(
          self.key_at,
          "useElapsedDuration has no effect: trials are compared at equal "
          "steps, not at equal times");
    }
  }
}

// Returns maxNumTrials.
Value TranslateStudyStopping(VendorBlock& study, Translation& translation) {
  const std::string to = "hyperparameters.studyStoppingConfig.";
  VendorBlock config = study.TakeBlock("studyStoppingConfig");
  for (const char* key :
       {"minNumTrials", "maxNumTrialsNoProgress", "shouldStopAsap"}) {
    translation.Put(to + key, config.Take(key));
  }
  VendorBlock limit = config.TakeBlock("maximumRuntimeConstraint");
  translation.Put(to + "maxDuration", limit.Take("maxDuration"));
  limit.Refuse("endTime", "give a maxDuration");
  config.Refuse("minimumRuntimeConstraint", "use minNumTrials");
  config.Refuse("maxDurationNoProgress", "use maxNumTrialsNoProgress");
  return config.Take("maxNumTrials");
}

// A value that is no number is the one to keep, so that it is reported.
Value Smaller(const Value& a, const Value& b) {
  if (!a || !b) return a ? a : b;
  return IntegerOf(a) <= IntegerOf(b) ? a : b;
}

}  // namespace

void TranslateVertexStudy(VendorBlock& file, Translation& translation) {
  VendorBlock study = file.TakeBlock("studySpec");
  if (study.exists()) {
    translation.Put("hyperparameters.maxTrials",
                    Missing(study.Self(), "maxTrialCount"));
  }
  TranslateMetrics(study.TakeList("metrics"), translation);
  if (const Value list = study.TakeList("parameters")) {
    translation.Put("hyperparameters.params",
                    Parameters(translation).Translate(*list));
  }
  translation.Put("hyperparameters.algorithm", study.Take("algorithm"));
  translation.Put("hyperparameters.measurementSelectionType",
                  study.Take("measurementSelectionType"));
  TranslateEarlyStopping(study, translation);
  translation.Put("hyperparameters.maxTrials",
                  Smaller(file.Take("maxTrialCount"),
                          TranslateStudyStopping(study, translation)));
  translation.Put("hyperparameters.maxParallelTrials",
                  file.Take("parallelTrialCount"));
  translation.Put("hyperparameters.maxFailedTrials",
                  file.Take("maxFailedTrialCount"));
  study.Ignore({"observationNoise"});
  study.Refuse("transferLearningConfig", "use warmStart");
}

}  // namespace kriger::config
