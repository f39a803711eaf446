#include "cli/study_name.h"

#include <filesystem>

#include "absl/strings/match.h"
#include "base/text.h"
#include "re2/re2.h"

namespace kriger::cli {

std::string StudyNameFor(const std::string& path) {
  static constexpr LazyRE2 kPipe = {R"(/dev/(stdin|fd/\d+)|/proc/self/fd/\d+)"};
  static constexpr LazyRE2 kUnwanted = {R"([^\pL\pM\pN_.+=@]+)"};
  static constexpr LazyRE2 kCore = {R"([-.]*(.{0,47}[^-.]))"};
  const std::filesystem::path file(path);
  std::string name = file.stem();
  if (absl::EqualsIgnoreCase(name, "config"))
    name = file.parent_path().filename();
  name = ToUtf8(name);
  RE2::GlobalReplace(&name, *kUnwanted, "-");
  std::string core;
  if (RE2::FullMatch(path, *kPipe) || !RE2::PartialMatch(name, *kCore, &core)) {
    return "study";
  }
  return core;
}

}  // namespace kriger::cli
