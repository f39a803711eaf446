#include "job/planning/pip_list.h"

#include <iconv.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "job/locations.h"
#include "job/planning/archive.h"
#include "job/planning/file_tree.h"
#include "os/files.h"
#include "re2/re2.h"

namespace kriger::job {
namespace {

constexpr int kMaxIncludeDepth = 20;

// `pip freeze >FILE` writes UTF-16 in PowerShell, and pip reads that.
std::string Decode(std::string bytes) {
  if (!bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff")) {
    return std::string(absl::StripPrefix(bytes, "\xef\xbb\xbf"));
  }
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  return text;
}

}  // namespace

bool IsPackagePath(const std::string& word) {
  return word.find_first_of(":@$") == std::string::npos &&
         (word.starts_with('.') || absl::StrContains(word, '/') ||
          word.ends_with(".whl") || IsArchiveName(word));
}

absl::Status PipList::AddFile(const std::string& path) {
  static constexpr LazyRE2 kComment = {R"((^|\s)#.*)"};
  if (!os::Exists(path)) {
    return absl::InvalidArgumentError("there is no file " + ToUtf8(path));
  }
  if (++depth_ > kMaxIncludeDepth) {
    return absl::InvalidArgumentError(ToUtf8(path) + " includes itself");
  }
  ASSIGN_OR_RETURN(const std::string bytes, os::ReadFile(path));
  std::string line;
  const std::string text = absl::StrReplaceAll(Decode(bytes), {{"\r\n", "\n"}});
  for (const absl::string_view part :
       absl::StrSplit(text, absl::ByAnyChar("\r\n"))) {
    absl::StrAppend(&line, part);
    RE2::Replace(&line, *kComment, "");
    if (line.ends_with('\\')) {
      line.pop_back();
      continue;
    }
    absl::StripAsciiWhitespace(&line);
    RETURN_IF_ERROR(AddFileLine(std::exchange(line, ""), os::ParentPath(path)));
  }
  --depth_;
  return AddFileLine(line, os::ParentPath(path));
}

absl::Status PipList::AddFileLine(const std::string& line,
                                  const std::string& folder) {
  static constexpr LazyRE2 kFileOption = {
      R"re((?:-([rcf])|--(r)equirement|--(c)onstraint|--(f)ind-links))re"
      R"re([\s=]*["']?([^:"']+)["']?)re"};
  // An editable package is installed plainly: its copy here is not for ever.
  static constexpr LazyRE2 kPackage = {
      R"((?:(?:-e|--editable)[\s=]*)?([^-\s][^\[;]*?)(\s*[\[;].*|\s+--.*)?)"};
  std::string letters[4];
  std::string name;
  std::string rest;
  if (RE2::FullMatch(line, *kFileOption, &letters[0], &letters[1], &letters[2],
                     &letters[3], &name)) {
    const std::string option =
        letters[0] + letters[1] + letters[2] + letters[3];
    const std::string path = os::ResolvePath(folder, name);
    if (option == "r") return AddFile(path);
    if (option == "c") return AddConstraints(path);
    if (!IsLocal(name) && os::Exists(path)) {
      ASSIGN_OR_RETURN(const std::string copy, Copy(path));
      AddLine("--find-links " + ShellQuote(copy));
      return absl::OkStatus();
    }
  } else if (RE2::FullMatch(line, *kPackage, &name, &rest) &&
             IsPackagePath(name)) {
    return AddLocal(os::ResolvePath(folder, name), rest);
  }
  AddLine(line);
  return absl::OkStatus();
}

absl::Status PipList::AddConstraints(const std::string& path) {
  const std::string outer = std::exchange(text_, "");
  RETURN_IF_ERROR(AddFile(path));
  const std::string name = absl::StrCat("constraints-", ++copies_, ".txt");
  RETURN_IF_ERROR(os::MakeDirectories(folder_));
  RETURN_IF_ERROR(os::ReplaceFile(folder_ + "/" + name, text_,
                                  os::Durability::kSurvivesKill));
  digest_.Add(std::exchange(text_, outer));
  AddLine("--constraint " + name);
  return absl::OkStatus();
}

absl::Status PipList::AddLocal(const std::string& path,
                               const std::string& rest) {
  if (!os::Exists(path)) {
    return absl::InvalidArgumentError("there is no package at " + ToUtf8(path));
  }
  ASSIGN_OR_RETURN(const std::string copy, Copy(path));
  AddLine(copy + rest);
  return absl::OkStatus();
}

void PipList::AddLine(const std::string& line) {
  if (!line.empty()) absl::StrAppend(&text_, line, "\n");
}

absl::StatusOr<std::string> PipList::Copy(const std::string& path) {
  const bool is_folder = os::IsDirectory(path);
  // A wheel's name says what it is.
  const std::string name = absl::StrCat("./package", ++copies_,
                                        is_folder ? "" : "/" + LastPart(path));
  const std::string copy = os::ResolvePath(folder_, name);
  std::string contents;
  if (is_folder) {
    ASSIGN_OR_RETURN(const FileTree tree,
                     ListTree(submitter_, path, {"/build", "*.egg-info"}));
    RETURN_IF_ERROR(CopyTree(submitter_, tree, path, copy));
    ASSIGN_OR_RETURN(contents, DigestTree(tree, copy));
  } else {
    RETURN_IF_ERROR(CopyFile(path, copy));
    ASSIGN_OR_RETURN(contents, DigestFile(copy));
  }
  digest_.Add(contents);
  return name;
}

absl::StatusOr<std::string> PipList::Finish() {
  RETURN_IF_ERROR(os::MakeDirectories(folder_));
  RETURN_IF_ERROR(os::ReplaceFile(folder_ + "/requirements.txt", text_,
                                  os::Durability::kSurvivesKill));
  return digest_.Add(text_).Finish();
}

}  // namespace kriger::job
