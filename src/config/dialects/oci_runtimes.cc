#include "config/dialects/oci_runtimes.h"

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "config/dialects/oci_variables.h"
#include "config/dialects/python_text.h"
#include "re2/re2.h"
#include "study/locations.h"
#include "study/validation_parts.h"

namespace kriger::config {
namespace {

std::string BaseName(const std::string& path) {
  return std::filesystem::path(NormalPath(path)).filename();
}

bool IsArchive(const std::string& path) {
  static const LazyRE2 kArchive = {R"(.*\.(zip|tar|tar\.gz|tgz))"};
  return RE2::FullMatch(path, *kArchive);
}

// `path` of the source's root, as seen from `folder` there.
std::string SeenFrom(const Value& folder, const std::string& path) {
  if (!folder || !StaysInside(folder->text) || path.starts_with('/')) {
    return path;
  }
  return NormalPath(std::filesystem::path(NormalPath(path))
                        .lexically_relative(NormalPath(folder->text)));
}

// A path under the folder in which OCI puts the code, as seen from `folder`.
Value WithinCode(const Value& path, const Value& folder) {
  static const LazyRE2 kInCode = {
      R"((?:~|/home/datascience)/(?:Code/[^/]+|decompressed_artifact/code)(/.*)?)"};
  std::string rest;
  if (!path || !RE2::FullMatch(path->text, *kInCode, &rest)) return path;
  return Derive(*path, SeenFrom(folder, NormalPath("." + rest)));
}

// A list as it is, and text cut at each `separator`.
Value Split(const Value& value, char separator) {
  if (!value) return std::nullopt;
  Node list = Derive(*value, Node::Kind::kList);
  for (const Node& item : value->children) {
    list.children.push_back(Imply(item, PythonText(item)));
  }
  for (const absl::string_view part :
       absl::StrSplit(value->text, separator, absl::SkipEmpty())) {
    list.children.push_back(
        Imply(*value, std::string(absl::StripAsciiWhitespace(part))));
  }
  return list.children.empty() ? std::nullopt : Value(std::move(list));
}

// The words of a shell's line, without their quotes.
Value ShellWords(const Value& line) {
  static const LazyRE2 kWord = {R"(\s*((?:'[^']*'|"[^"]*"|\S)+))"};
  static const LazyRE2 kQuoted = {R"re('([^']*)'|"([^"]*)")re"};
  if (!line || !line->is_scalar()) return line;
  Node words = Derive(*line, Node::Kind::kList);
  re2::StringPiece rest = line->text;
  for (std::string word; RE2::Consume(&rest, *kWord, &word);) {
    RE2::GlobalReplace(&word, *kQuoted, R"(\1\2)");
    words.children.push_back(Imply(*line, word));
  }
  return words;
}

class Runtime {
 public:
  Runtime(const Node& type, VendorBlock& spec, const Value& variables,
          Translation& translation)
      : type_(type),
        spec_(spec),
        variables_(variables),
        translation_(translation),
        diagnostics_(translation.diagnostics()) {}

  void GitPython() {
    PutGit(spec_);
    const Value folder = PutPythonKeys();
    if (const Value entry = Require(spec_, "entrypoint")) {
      PutEntrypoint(Derive(*entry, SeenFrom(folder, entry->text)), folder);
    }
  }

  void Python() {
    const Value source = Require(spec_, "scriptPathURI");
    PutSource(source, /*keeps_name=*/true);
    const Value folder = PutPythonKeys();
    if (const Value entry = EntrypointOf(source)) PutEntrypoint(*entry, folder);
  }

  void Script() {
    const Value source = Require(spec_, "scriptPathURI");
    const Value entry = EntrypointOf(source);
    PutConda();
    if (!source || !entry) return;
    // Published files start the entrypoint both with the folder and within it.
    PutSource(source, (NormalPath(entry->text) + "/")
                          .starts_with(BaseName(source->text) + "/"));
    Node entrypoint = Derive(*entry, Node::Kind::kMap);
    Put(entrypoint, "file", entry);
    // No driver runs it there, so it imports from its own folder.
    if (const std::string folder =
            std::filesystem::path(NormalPath(entry->text)).parent_path();
        !folder.empty() && entry->text.ends_with(".py")) {
      Put(entrypoint, "pythonPath", Imply(*entry, folder));
    }
    translation_.Put("job.entrypoint", std::move(entrypoint));
  }

  void Container() {
    const Value image = Require(spec_, "image");
    translation_.Put("job.image", image);
    translation_.PutCodeInImage(image);
    translation_.Put("job.replicas", spec_.Take("replicas"));
    PutSource(spec_.TakeText("scriptPathURI"), /*keeps_name=*/true);
    spec_.Ignore({"imageDigest", "imageSignatureId"});
    Value command = Split(spec_.Take("entrypoint"), ',');
    const Value rest = Split(spec_.Take("cmd"), ',');
    if (command && rest) {
      command->children.insert(command->children.end(), rest->children.begin(),
                               rest->children.end());
    } else if (rest && rest->children.front().text.starts_with('-')) {
      // These are for the image's own entry point.
      if (!spec_.Has("args")) translation_.Put("job.args", rest);
    } else if (rest) {
      command = rest;
    }
    translation_.Put("job.command", std::move(command));
  }

  void PyTorchDistributed() {
    Value source;
    if (VendorBlock git = spec_.TakeBlock("git"); git.exists()) {
      PutGit(git);
      spec_.Ignore({"scriptPathURI"});
    } else {
      source = spec_.TakeText("scriptPathURI");
      PutSource(source, /*keeps_name=*/true);
    }
    PutPythonKeys();
    // The SDK gives these to its own process, not to the launcher's.
    spec_.Ignore({"pythonPath", "entryFunction"});
    const Value replicas = spec_.Take("replicas");
    translation_.Put("job.replicas", replicas);
    PutLauncher(source, IntegerOf(replicas).value_or(1) > 1);
    VendorBlock dependencies = spec_.TakeBlock("dependencies");
    translation_.Put("job.environment.requirements",
                     dependencies.TakeText("pipRequirements"));
    translation_.Put("job.environment.packages",
                     ShellWords(dependencies.Take("pipPackages")));
    if (const Value inputs = spec_.Take("inputs")) PutInputs(*inputs);
  }

 private:
  Value Require(VendorBlock& block, const char* key) {
    Value value = block.TakeText(key);
    if (!value) {
      diagnostics_.Error(type_.at, "the ", type_.text, " runtime needs ", key,
                         "; add it to its spec");
    }
    return value;
  }

  void PutGit(VendorBlock& git) {
    const Value url = Require(git, "url");
    const Value branch = git.TakeText("branch");
    const Value commit = git.TakeText("commit");
    git.Ignore({"gitSecretId", "skipMetadataUpdate"});
    if (!url) return;
    Node source = Derive(*url, Node::Kind::kMap);
    Put(source, "git", url);
    Put(source, "ref", commit ? commit : branch);
    translation_.Put("job.source", std::move(source));
  }

  void PutSource(const Value& uri, bool keeps_name) {
    static const LazyRE2 kScript = {R"(.*\.(py|sh|ipynb))"};
    if (!uri) return;
    Node source = Derive(*uri, Node::Kind::kMap);
    Put(source, "uri", uri);
    if (keeps_name && !IsArchive(uri->text) &&
        !RE2::FullMatch(uri->text, *kScript)) {
      Put(source, "keepFolderName", Imply(*uri, "true"));
    }
    translation_.Put("job.source", std::move(source));
  }

  Value EntrypointOf(const Value& source) {
    if (Value entry = spec_.TakeText("entrypoint")) return entry;
    if (const Node* entry = variables_
                                ? variables_->FindValue("JOB_RUN_ENTRYPOINT")
                                : nullptr) {
      return *entry;
    }
    if (!source) return std::nullopt;
    if (IsArchive(source->text)) return Require(spec_, "entrypoint");
    return Derive(*source, BaseName(source->text));
  }

  void PutEntrypoint(const Node& file, const Value& folder) {
    Node entrypoint = Derive(file, Node::Kind::kMap);
    Put(entrypoint, "file", file);
    Put(entrypoint, "function", spec_.TakeText("entryFunction"));
    Value paths = Split(spec_.Take("pythonPath"), ':');
    // With any such path, the SDK adds the source's root.
    if (paths && SeenFrom(folder, ".") != ".") {
      paths->children.push_back(Imply(*paths, SeenFrom(folder, ".")));
    }
    Put(entrypoint, "pythonPath", std::move(paths));
    translation_.Put("job.entrypoint", std::move(entrypoint));
  }

  void PutConda() {
    VendorBlock conda = spec_.TakeBlock("conda");
    conda.Take("type");
    const Value slug = conda.TakeText("slug");
    const Value uri = conda.TakeText("uri");
    translation_.Put("job.environment.runtime", uri ? uri : slug);
    conda.Ignore({"region"});
  }

  // Returns the working folder.
  Value PutPythonKeys() {
    PutConda();
    translation_.PutOutputUri(
        ExpandOciVariables(spec_.TakeText("outputUri"), variables_));
    Value folder = spec_.TakeText("workingDir");
    translation_.Put("job.workingDir", folder);
    translation_.Put("job.outputDir",
                     WithinCode(spec_.TakeText("outputDir"), folder));
    return folder;
  }

  // torchrun finds the other replicas through its variables.
  void PutLauncher(const Value& source, bool has_several_replicas) {
    static const LazyRE2 kOtherLauncher = {R"(^\s*(deepspeed|accelerate)\b)"};
    const Value command = spec_.TakeText("command");
    std::string launcher = spec_.TakeFlag("deepspeed") ? "deepspeed" : "";
    if (command) {
      RE2::PartialMatch(command->text, *kOtherLauncher, &launcher);
      translation_.Put("job.command", command);
      spec_.Ignore({"entrypoint"});
    } else if (const Value entry = source ? EntrypointOf(source)
                                          : Require(spec_, "entrypoint")) {
      Node words = Derive(*entry, Node::Kind::kList);
      words.children = {Imply(*entry, launcher.empty() ? "torchrun" : launcher),
                        Imply(*entry, entry->text)};
      translation_.Put("job.command", std::move(words));
    }
    if (launcher.empty() || !has_several_replicas) return;
    diagnostics_.Error(command.value_or(type_).at, launcher,
                       " is not supported with several replicas; start them "
                       "with torchrun, or set replicas to 1");
  }

  // From a URI to its place in the working folder.
  void PutInputs(const Node& inputs) {
    if (!ExpectMap(inputs, inputs.alias, diagnostics_)) return;
    int count = 0;
    for (const Node& entry : inputs.children) {
      const std::string name = absl::StrCat("input", ++count);
      const bool is_folder = entry.text.ends_with('/') || entry.text == ".";
      translation_.Put("job.inputs." + name, Imply(entry, entry.key));
      translation_.Put("job.inputPaths." + name,
                       Imply(entry, is_folder && !entry.key.ends_with('/')
                                        ? entry.text + "/" + BaseName(entry.key)
                                        : entry.text));
    }
  }

  const Node& type_;
  VendorBlock& spec_;
  const Value& variables_;
  Translation& translation_;
  Diagnostics& diagnostics_;
};

}  // namespace

void TranslateOciRuntime(const Node& type, VendorBlock& spec,
                         const Value& variables, Translation& translation) {
  static constexpr std::pair<const char*, void (Runtime::*)()> kRuntimes[] = {
      {"gitPython", &Runtime::GitPython},
      {"python", &Runtime::Python},
      {"script", &Runtime::Script},
      {"container", &Runtime::Container},
      {"pyTorchDistributed", &Runtime::PyTorchDistributed}};
  Runtime runtime(type, spec, variables, translation);
  std::vector<std::string> names;
  for (const auto& [name, translate] : kRuntimes) {
    if (IsOneOf(type.text, {name})) return (runtime.*translate)();
    names.emplace_back(name);
  }
  spec.Discard();
  if (IsOneOf(type.text, {"notebook"})) {
    translation.diagnostics().Error(
        type.at,
        "the notebook runtime is not supported; convert the notebook with "
        "`jupyter nbconvert --to script`, and use the python runtime");
  } else {
    translation.diagnostics().Error(type.at, "the runtime ", type.Describe(),
                                    " is not supported; ",
                                    validation::Suggest(type.text, names));
  }
}

}  // namespace kriger::config
