#include "job/planning/base_environment.h"

#include <optional>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "job/digest.h"
#include "job/locations.h"
#include "job/planning/file_tree.h"
#include "nlohmann/json.hpp"
#include "os/files.h"
#include "os/paths.h"
#include "re2/re2.h"

namespace kriger::job {
namespace {

using Base = internal::JobPlan::Base;

constexpr char kDescribeInterpreter[] = R"(
import os, sys
print(sys.executable)
print(sys.version)
for folder in filter(os.path.isdir, sys.path[1:]):
    print(folder, sorted(n for n in os.listdir(folder) if n.endswith("-info")))
)";

std::optional<std::string> Find(const Submitter& submitter,
                                const std::string& program) {
  return os::FindProgram(program, submitter.environment, submitter.working_dir);
}

// In an activated shell `conda` is a function, and a variable names the
// program.
std::vector<std::string> CondaPrograms(const Submitter& submitter) {
  std::vector<std::string> programs;
  for (std::string name :
       {"MAMBA_EXE", "CONDA_EXE", "micromamba", "mamba", "conda"}) {
    if (const auto variable = submitter.environment.find(name);
        name.ends_with("_EXE") && variable != submitter.environment.end()) {
      name = variable->second;
    }
    if (const auto program = Find(submitter, name))
      programs.push_back(*program);
  }
  return programs;
}

absl::Status NoConda() {
  return absl::InvalidArgumentError(
      "a conda environment needs micromamba, mamba or conda on the PATH");
}

absl::StatusOr<std::string> FindByName(const Submitter& submitter,
                                       const std::string& name) {
  const std::vector<std::string> programs = CondaPrograms(submitter);
  if (programs.empty()) return NoConda();
  std::vector<std::string> known;
  for (const std::string& program : programs) {
    ASSIGN_OR_RETURN(const std::string output,
                     RunTool(submitter, {{program, "env", "list", "--json"}}));
    const auto listing = nlohmann::json::parse(output, nullptr, false);
    if (!listing.is_object()) continue;
    known.clear();
    for (const auto& entry : listing.value("envs", nlohmann::json::array())) {
      if (!entry.is_string()) continue;
      auto prefix = entry.get<std::string>();
      // The installation's own environment comes first.
      const bool is_base =
          known.empty() && LastPart(os::ParentPath(prefix)) != "envs";
      known.push_back(is_base ? "base" : LastPart(prefix));
      if (known.back() == name) return prefix;
    }
  }
  return absl::InvalidArgumentError(ToUtf8(absl::StrCat(
      "there is no conda environment named ", name,
      known.empty() ? "" : "; there are ", absl::StrJoin(known, ", "))));
}

// Copies the file, and the requirements files that its pip section names.
absl::StatusOr<std::string> CopyCondaFile(const std::string& path,
                                          const PlanFolder& folder) {
  static constexpr LazyRE2 kInclude = {
      R"((?m)^\s*-\s+["']?(?:-r|--requirement)[\s=]+(?:file:)?([^\s"']+))"};
  ASSIGN_OR_RETURN(const std::string text, os::ReadFile(path));
  RETURN_IF_ERROR(CopyFile(path, folder.conda() + "/environment.yml"));
  Digest digest;
  digest.Add(text);
  re2::StringPiece rest(text);
  for (std::string name; RE2::FindAndConsume(&rest, *kInclude, &name);) {
    if (absl::StrContains(name, "://")) continue;
    const std::string included = os::ResolvePath(os::ParentPath(path), name);
    const std::string copy = os::ResolvePath(folder.conda(), name);
    RETURN_IF_ERROR(digest.AddFile(included));
    if (IsLocal(name)) continue;
    if (!os::IsWithin(copy, folder.conda())) {
      return absl::InvalidArgumentError(
          ToUtf8(absl::StrCat(path, " includes ", name,
                              " from outside its folder; name that in "
                              "job.environment.requirements instead")));
    }
    RETURN_IF_ERROR(CopyFile(included, copy));
  }
  return digest.Finish();
}

}  // namespace

absl::StatusOr<Base> CondaBase(const Submitter& submitter,
                               const std::string& conda,
                               const PlanFolder& folder) {
  Base base;
  base.set_is_conda(true);
  if (!IsLocal(conda)) {
    ASSIGN_OR_RETURN(*base.mutable_prefix(), FindByName(submitter, conda));
  } else if (os::IsDirectory(conda + "/conda-meta")) {
    base.set_prefix(conda);
  } else if (os::IsDirectory(conda) || !os::Exists(conda)) {
    return absl::InvalidArgumentError(
        ToUtf8(conda) + " is neither a conda environment nor a file");
  } else {
    const std::vector<std::string> programs = CondaPrograms(submitter);
    if (programs.empty()) return NoConda();
    base.set_conda_program(programs.front());
    ASSIGN_OR_RETURN(*base.mutable_conda_key(), CopyCondaFile(conda, folder));
  }
  return base;
}

absl::StatusOr<Base> PythonBase(const Submitter& submitter,
                                const std::string& python) {
  const bool is_folder = IsLocal(python) && os::IsDirectory(python);
  const auto program =
      Find(submitter, is_folder ? python + "/bin/python" : python);
  if (!program) {
    return absl::InvalidArgumentError(
        ToUtf8(python) +
        " is neither a Python program nor an environment's folder");
  }
  Base base;
  const std::string prefix = os::ParentPath(os::ParentPath(*program));
  base.set_is_conda(os::IsDirectory(prefix + "/conda-meta"));
  if (is_folder || base.is_conda() || os::Exists(prefix + "/pyvenv.cfg")) {
    base.set_prefix(prefix);
  } else {
    base.set_python(*program);
  }
  return base;
}

absl::StatusOr<Base> DistantCondaBase(const std::string& conda,
                                      const PlanFolder& folder) {
  Base base;
  base.set_is_conda(true);
  if (!IsLocal(conda)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "trials run elsewhere, so the conda environment ", ToUtf8(conda),
        " cannot be looked up: give its folder there, or its environment.yml"));
  }
  if (conda.ends_with(".yml") || conda.ends_with(".yaml")) {
    ASSIGN_OR_RETURN(*base.mutable_conda_key(), CopyCondaFile(conda, folder));
  } else {
    base.set_prefix(conda);
  }
  return base;
}

Base DistantPythonBase(const std::string& python) {
  Base base;
  const std::string folder = os::ParentPath(python);
  if (!IsLocal(python) ||
      (LastPart(folder) == "bin" && LastPart(python).starts_with("python"))) {
    base.set_python(python);
  } else {
    base.set_prefix(python);
  }
  return base;
}

Interpreter DistantInterpreter(const std::string& image, const Base& base) {
  const std::string program = base.python().empty() ? "python3" : base.python();
  const bool has_folder = !base.prefix().empty() || !base.conda_key().empty();
  return {has_folder ? "" : program,
          absl::StrCat("in ", image, " ", base.SerializeAsString())};
}

absl::StatusOr<Interpreter> FindInterpreter(const Submitter& submitter,
                                            const Base& base) {
  if (!base.conda_key().empty()) return Interpreter{"", base.conda_key()};
  std::string program =
      base.prefix().empty() ? base.python() : base.prefix() + "/bin/python";
  if (program.empty()) {
    program = Find(submitter, "python") ? "python" : "python3";
  }
  // With pyenv, the folder decides which program the name stands for.
  ASSIGN_OR_RETURN(
      const std::string description,
      RunTool(submitter,
              {.arguments = {program, "-E", "-c", kDescribeInterpreter},
               .working_dir = os::IsDirectory(submitter.working_dir)
                                  ? submitter.working_dir
                                  : "/"}));
  return Interpreter{description.substr(0, description.find('\n')),
                     description};
}

}  // namespace kriger::job
