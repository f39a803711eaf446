// Alibaba PAI.

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/numbers.h"
#include "base/text.h"
#include "job/conventions/conventions.h"
#include "nlohmann/json.hpp"
#include "re2/re2.h"
#include "study/arguments.h"
#include "study/executors.h"
#include "study/values.h"

namespace kriger::job {
namespace {

using Json = nlohmann::ordered_json;

std::string PythonRepr(const std::string& text) {
  const std::string quote =
      absl::StrContains(text, '\'') && !absl::StrContains(text, '"') ? "\""
                                                                     : "'";
  return absl::StrCat(quote,
                      absl::StrReplaceAll(text, {{"\\", "\\\\"},
                                                 {"\n", "\\n"},
                                                 {"\r", "\\r"},
                                                 {"\t", "\\t"},
                                                 {quote, "\\" + quote}}),
                      quote);
}

std::string PythonRepr(const Json& value) {
  if (value.is_null()) return "None";
  if (value.is_boolean()) return value.get<bool>() ? "True" : "False";
  if (value.is_string()) return PythonRepr(value.get<std::string>());
  if (value.is_number()) return value.dump();
  std::vector<std::string> items;
  for (const auto& [key, item] : value.items()) {
    items.push_back((value.is_object() ? PythonRepr(key) + ": " : "") +
                    PythonRepr(item));
  }
  const std::string inside = absl::StrJoin(items, ", ");
  return value.is_object() ? "{" + inside + "}" : "[" + inside + "]";
}

// PAI's SDK sends every value through Python's str().
std::string PythonText(const v1::ParameterValue& value) {
  if (value.has_string_value()) return value.string_value();
  if (value.has_double_value()) return ValueJson(value);
  const Json json = Json::parse(ValueJson(value), nullptr, false);
  return json.is_discarded() ? ValueText(value) : PythonRepr(json);
}

// Gives the contents of hyperparameters.json.
std::string AddHyperparameters(LaunchDraft& draft) {
  const ParamMap params = AllParams(draft.job(), draft.trial);
  Json texts = Json::object();
  std::vector<std::string> words;
  for (const std::string& name :
       OrderedNames(draft.config.hyperparameters(), params)) {
    const v1::ParameterValue& value = params.at(name);
    const std::string text = PythonText(value);
    texts[name] = ToUtf8(text);
    draft.environment["PAI_HPS_" + VariableName(name)] = text;
    words.push_back("--" + name);
    // argparse takes -1e-05 for a flag, but -0.00001 for a number.
    words.push_back(value.double_value() < 0 && absl::StrContains(text, 'e')
                        ? FormatFixed(value.double_value())
                        : text);
  }
  draft.environment["PAI_USER_ARGS"] = ShellJoin(words);
  draft.extras.word_lists["PAI_USER_ARGS"] = std::move(words);
  return draft.environment["PAI_HPS"] = texts.dump();
}

}  // namespace

bool NamesMlFolders(absl::string_view text) {
  static constexpr LazyRE2 kPath = {
      R"((^|[^\w./}-])/ml(/(input|output|usercode)\b|/?["']))", RE2::Latin1};
  return RE2::PartialMatch({text.data(), text.size()}, *kPath);
}

void FollowPai(LaunchDraft& draft) {
  const std::string hyperparameters = AddHyperparameters(draft);
  const std::string config_dir = draft.trial.directory() + "/.config";
  draft.launch.add_folders(config_dir);
  internal::File& file = *draft.launch.add_files();
  file.set_path(config_dir + "/hyperparameters.json");
  file.set_content(hyperparameters);

  // A mount namespace costs the job sudo and the like, so it gets one on need.
  const bool mounts = RunsInImage(draft.job()) ||
                      draft.plan.names_ml_folders() ||
                      NamesMlFolders(hyperparameters) ||
                      NamesMlFolders(draft.job().DebugString());
  if (mounts) {
    // What is written beside the three channels is kept too.
    AddBinding(draft.trial.directory(), "/ml/output",
               *draft.launch.mutable_mounts());
    draft.launch.add_folders(draft.trial.directory() + "/tensorboard");
  }
  const auto offer = [&](const std::string& name, const std::string& path,
                         const std::string& ml_path, const char* end) {
    if (mounts) AddBinding(path, ml_path, *draft.launch.mutable_mounts());
    draft.environment["PAI_" + name] = (mounts ? ml_path : path) + end;
  };
  if (!draft.launch.working_dir().empty()) {
    offer("WORKING_DIR", draft.launch.working_dir(), "/ml/usercode", "");
  }
  offer("CONFIG_DIR", config_dir, "/ml/input/config", "");
  offer("OUTPUT_MODEL", draft.model_dir(), "/ml/output/model", "/");
  offer("OUTPUT_CHECKPOINTS", draft.checkpoint_dir(), "/ml/output/checkpoints",
        "/");
  offer("OUTPUT_TENSORBOARD", draft.log_dir(), "/ml/output/tensorboard", "/");
  for (const auto& [channel, path] : draft.inputs) {
    const std::string& file_name = draft.plan.inputs().at(channel).file_name();
    offer("INPUT_" + VariableName(channel), path,
          absl::StrCat("/ml/input/data/", channel, file_name.empty() ? "" : "/",
                       file_name),
          file_name.empty() ? "/" : "");
  }
}

}  // namespace kriger::job
