#include "job/fingerprint.h"

#include <sys/stat.h>

#include <cstdint>
#include <map>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "os/files.h"
#include "re2/re2.h"

namespace kriger::job {
namespace {

// This is computed at every launch, so it is bounded.
constexpr size_t kMaxFiles = 500;
constexpr int64_t kMaxFileBytes = int64_t{1} << 20;

// FNV-1a: it must be stable across releases, but need not resist an adversary.
uint64_t DigestOfText(absl::string_view bytes,
                      uint64_t hash = 0xcbf29ce484222325) {
  for (const char byte : bytes) {
    hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  }
  return hash;
}

class CodeFiles {
 public:
  explicit CodeFiles(const std::string& working_dir) : roots_{working_dir} {}

  void AddCommand(const std::vector<std::string>& words) {
    static constexpr LazyRE2 kScript = {
        R"(.*\.(py|ipynb|sh|bash|[rR]|jl|lua|js|ts|rb|pl|m|jar))"};
    for (size_t i = 0; i < words.size(); ++i) {
      const std::string path = os::ResolvePath(roots_.front(), words[i]);
      if (i > 0 && words[i - 1] == "-m") {
        AddModule(roots_.front(), words[i] + ".__main__");
      } else if (RE2::FullMatch(words[i], *kScript) ||
                 (i == 0 && words[i].find('/') != std::string::npos) ||
                 words[i].starts_with("./")) {
        AddScript(path, /*must_be_executable=*/
                  !RE2::FullMatch(words[i], *kScript));
      }
    }
  }

  // The shell lines are only split into words: enough to find file names.
  void AddShellLines(absl::string_view lines) {
    AddCommand(absl::StrSplit(lines, absl::ByAnyChar(" \t\n;&|()<>'\"`"),
                              absl::SkipEmpty()));
  }

  std::string Fingerprint() const {
    uint64_t hash = DigestOfText("");
    for (const auto& [path, digest] : digests_) {
      hash = DigestOfText(absl::StrCat(digest, " "), hash);
    }
    return absl::StrFormat("%016x", hash);
  }

  std::vector<std::string> Paths() const {
    std::vector<std::string> paths;
    paths.reserve(digests_.size());
    for (const auto& [path, digest] : digests_) paths.push_back(path);
    return paths;
  }

 private:
  void AddScript(const std::string& path, bool must_be_executable) {
    struct stat info;
    if (stat(path.c_str(), &info) != 0 ||
        (must_be_executable && (info.st_mode & S_IXUSR) == 0)) {
      return;
    }
    // Python looks for modules beside the script.
    if (!digests_.contains(path)) roots_.push_back(os::ParentPath(path));
    AddFile(path);
  }

  void AddFile(const std::string& path) {
    struct stat info;
    if (digests_.size() >= kMaxFiles || digests_.contains(path) ||
        stat(path.c_str(), &info) != 0 || !S_ISREG(info.st_mode)) {
      return;
    }
    if (info.st_size > kMaxFileBytes) {
      digests_[path] =
          DigestOfText(absl::StrCat(info.st_size, " ", info.st_mtime));
      return;
    }
    const std::string text = os::ReadFile(path).value_or("");
    digests_[path] = DigestOfText(text);
    if (path.ends_with("sh")) {
      AddShellLines(text);
    } else {
      AddImports(os::ParentPath(path), text);
    }
  }

  void AddImports(const std::string& folder, const std::string& text) {
    static constexpr LazyRE2 kImport = {
        R"((?m)^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import\b[ \t]*(\([^)]*|.*))"};
    re2::StringPiece rest(text);
    std::string dots;
    std::string package;
    std::string names;
    while (RE2::FindAndConsume(&rest, *kImport, &dots, &package, &names)) {
      std::vector<std::string> roots = roots_;
      if (!dots.empty()) roots = {folder};
      for (size_t up = 1; up < dots.size(); ++up) {
        roots.front() = os::ParentPath(roots.front());
      }
      // A name that is not a module, such as "as", finds no file.
      for (const absl::string_view name : absl::StrSplit(
               names, absl::ByAnyChar(" \t\r\n,;("), absl::SkipEmpty())) {
        for (const std::string& root : roots) {
          AddModule(root, absl::StrCat(package, ".", name));
        }
      }
    }
  }

  // Importing a.b runs a.py, or a/__init__.py and then b.
  void AddModule(std::string path, const std::string& dotted_name) {
    for (const absl::string_view part :
         absl::StrSplit(dotted_name, '.', absl::SkipEmpty())) {
      absl::StrAppend(&path, "/", part);
      AddFile(path + ".py");
      if (!os::IsDirectory(path)) return;
      AddFile(path + "/__init__.py");
    }
  }

  std::vector<std::string> roots_;
  std::map<std::string, uint64_t> digests_;
};

CodeFiles FindCode(const v1::JobSpec& job) {
  CodeFiles files(job.working_dir());
  files.AddShellLines(job.setup());
  files.AddShellLines(job.shell_command());
  std::vector<std::string> words(job.command().begin(), job.command().end());
  words.insert(words.end(), job.args().begin(), job.args().end());
  if (job.has_entrypoint()) files.AddCommand({"./" + job.entrypoint().file()});
  files.AddCommand(words);
  // A list may hold a whole script: [sh, -c, "python train.py"].
  for (size_t i = 1; i < words.size(); ++i) {
    if (words[i - 1].starts_with('-') && words[i - 1].ends_with('c')) {
      files.AddShellLines(words[i]);
    }
  }
  return files;
}

}  // namespace

std::string CodeFingerprint(const v1::JobSpec& job) {
  return FindCode(job).Fingerprint();
}

std::vector<std::string> CodePaths(const v1::JobSpec& job) {
  return FindCode(job).Paths();
}

}  // namespace kriger::job
