// Checks a job's code: what runs, where it comes from, and its environment.

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "re2/re2.h"
#include "study/locations.h"
#include "study/validation_parts.h"

namespace kriger::validation {
namespace {

using Job = v1::JobSpec;

void RefuseNotebook(const std::string& file, const Place& place) {
  if (!absl::EndsWithIgnoreCase(file, ".ipynb")) return;
  place.Error(Quoted(file),
              " is a notebook, and notebooks are not supported; convert it "
              "with `jupyter nbconvert --to script`");
}

// Refuses all but the first of the `keys` that are set.
void CheckOnlyOne(const std::vector<std::pair<const char*, bool>>& keys,
                  absl::string_view purpose, const Place& place) {
  const char* first = nullptr;
  for (const auto& [key, is_set] : keys) {
    if (!is_set) continue;
    if (first == nullptr) {
      first = key;
    } else {
      place.Key(key).Error(first, " and ", key, " both say ", purpose,
                           "; keep one");
    }
  }
}

void RequireConvention(const Job& job, const char* convention, const char* key,
                       const Place& place) {
  if (job.convention().empty() || job.convention() == convention) return;
  place.Key("convention")
      .Error(key, " needs the convention ", convention, ", not ",
             job.convention(), "; remove convention, or use a command");
}

void CheckFunction(Job& job, const Place& place) {
  CheckLocation(*job.mutable_function(), place.Key("function"));
  RefuseNotebook(job.function(), place.Key("function"));
  RequireConvention(job, "ubiops", "function", place);
  if (job.has_source()) {
    place.Key("source").Error(
        "function and source both say where the code is; keep one");
  }
  if (!job.args().empty()) {
    place.Key("args").Error(
        "a function takes no args; give it values through fixedParams");
  }
  if (job.arg_style() != Job::ARG_STYLE_UNSPECIFIED &&
      job.arg_style() != Job::NONE) {
    place.Key("argStyle")
        .Error(
            "a function gets its parameters as a dictionary; remove "
            "argStyle");
  }
}

void CheckEntrypoint(const Job& job, const Place& place) {
  static const LazyRE2 kIdentifier = {R"([\pL_][\pL\pN_]*)"};
  const v1::Entrypoint& entry = job.entrypoint();
  const Place file = place.Key("file");
  RefuseNotebook(entry.file(), file);
  if (entry.file().empty()) {
    file.Error("the entrypoint has no file; name the one to run");
  } else if (job.has_source() && !entry.file().starts_with('/') &&
             StaysInside(job.working_dir()) &&
             !StaysInside("./" + job.working_dir() + "/" + entry.file())) {
    file.Error("the entrypoint ", Quoted(entry.file()),
               " is outside the source; name a file within it");
  }
  if (entry.function().empty()) return;
  if (!RE2::FullMatch(entry.function(), *kIdentifier)) {
    place.Key("function")
        .Error("function ", Quoted(entry.function()),
               " is not the name of a Python function; write one such as "
               "train");
  }
}

void CheckWorkingDir(Job& job, const Place& place) {
  std::string& folder = *job.mutable_working_dir();
  if (folder.empty()) return;
  if (IsUri(folder)) {
    place.Error("workingDir ", Quoted(folder),
                " is remote; name that code as the source instead");
  } else if (!HasSnapshot(job)) {
    CheckAbsolute(folder, place);
  } else if (!StaysInside(folder)) {
    place.Error("workingDir ", Quoted(folder),
                " is outside the source, in a copy of which trials run; give a "
                "path relative to the source's root");
  } else {
    folder = NormalPath(folder) == "." ? "" : NormalPath(folder);
  }
}

void CheckGit(v1::SourceSpec& source, const Place& place) {
  CheckLocation(*source.mutable_git(), place.Key("git"));
  if (source.ref().starts_with('-') || HasControlCharacter(source.ref()) ||
      absl::StrContains(source.ref(), ' ')) {
    place.Key("ref").Error("ref ", Quoted(source.ref()),
                           " cannot name a branch, a tag or a commit; correct "
                           "it");
  }
  if (source.keep_folder_name()) {
    place.Key("keepFolderName")
        .Error("keepFolderName is for a folder, not for git; remove it");
  }
}

}  // namespace

void CheckCommand(const google::protobuf::RepeatedPtrField<std::string>& words,
                  const std::string& script, const Place& place) {
  if (!script.empty()) {
    if (!words.empty()) {
      place.Error("the job has both command and shell_command; keep one");
    } else if (absl::StripAsciiWhitespace(script).empty()) {
      place.Error("command is blank; name the program to run");
    }
  } else if (words.empty()) {
    return;
  } else if (words[0].empty()) {
    place.Error("the command's first item is empty; name the program to run");
  } else if (words[0].find(' ') < words[0].find('/')) {
    place.Warn("the command's first item, ", Quoted(words[0]),
               ", is taken as one program's name; give each word its own item");
  } else {
    RefuseNotebook(words[0], place);
  }
}

void CheckSource(v1::SourceSpec& source, const Place& place) {
  CheckOnlyOne({{"uri", !source.uri().empty()}, {"git", !source.git().empty()}},
               "where the code is", place);
  if (!source.git().empty()) {
    CheckGit(source, place);
  } else if (source.uri().empty()) {
    place.Key("uri").Error(
        "the source names no code; give a path or a URI, or {git: URL}");
  } else if (!source.ref().empty()) {
    place.Key("ref").Error(
        "ref is for a git repository; write {git: URL, ref: NAME}");
  }
  CheckLocation(*source.mutable_uri(), place.Key("uri"));
  for (int index = 0; index < source.exclude_size(); ++index) {
    if (!source.exclude(index).empty()) continue;
    place.Key("exclude").Item(index).Error(
        "exclude has an empty pattern; remove it");
  }
}

void CheckEnvironment(const v1::EnvironmentSpec& environment, bool has_source,
                      const Place& place) {
  CheckOnlyOne({{"conda", !environment.conda().empty()},
                {"python", !environment.python().empty()},
                {"runtime", !environment.runtime().empty()}},
               "which environment to start from", place);
  if (std::string file = environment.requirements(); IsUri(file)) {
    place.Key("requirements")
        .Error("requirements ", Quoted(file),
               " is remote; give a local file, or one within the source");
  } else if (!has_source) {
    CheckAbsolute(file, place.Key("requirements"));
  }
  for (int index = 0; index < environment.packages_size(); ++index) {
    if (!environment.packages(index).empty()) continue;
    place.Key("packages")
        .Item(index)
        .Error("packages has an empty item; remove it");
  }
}

void CheckCode(Job& job, const Place& place) {
  CheckOnlyOne(
      {{"command", !job.command().empty() || !job.shell_command().empty()},
       {"function", !job.function().empty()},
       {"entrypoint", job.has_entrypoint()}},
      "what to run", place);
  CheckCommand(job.command(), job.shell_command(), place.Key("command"));
  CheckWorkingDir(job, place.Key("workingDir"));
  if (!job.function().empty()) {
    CheckFunction(job, place);
  } else if (job.has_entrypoint()) {
    CheckEntrypoint(job, place.Key("entrypoint"));
    RequireConvention(job, "oci", "entrypoint", place);
  }
  if (job.has_source()) CheckSource(*job.mutable_source(), place.Key("source"));
  CheckEnvironment(job.environment(), HasSnapshot(job),
                   place.Key("environment"));
  if (job.environment().ByteSizeLong() == 0) job.clear_environment();
}

}  // namespace kriger::validation
