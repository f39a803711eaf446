#include "job/planning/git.h"

#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/files.h"
#include "re2/re2.h"

namespace kriger::job {

absl::StatusOr<std::string> CheckOut(const Submitter& submitter,
                                     const std::string& url,
                                     const std::string& ref,
                                     const std::string& folder) {
  // Submitted from a hook, these would point git at the user's own repository.
  Submitter user = submitter;
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
                           "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}) {
    user.environment.erase(name);
  }
  const auto git = [&](std::vector<std::string> words) {
    words.insert(words.begin(), "git");
    return RunTool(user, {.arguments = std::move(words),
                          .variables = {{"GIT_TERMINAL_PROMPT", "0"}},
                          .working_dir = folder});
  };
  RETURN_IF_ERROR(os::MakeDirectories(folder));
  RETURN_IF_ERROR(git({"init", "--quiet"}).status());
  RETURN_IF_ERROR(git({"remote", "add", "--", "origin", url}).status());

  std::string revision = "FETCH_HEAD";
  const std::string wanted = ref.empty() ? "HEAD" : ref;
  // Not every server gives a shallow history, or a commit by its id alone.
  if (!git({"fetch", "--quiet", "--depth=1", "--", "origin", wanted}).ok()) {
    static constexpr LazyRE2 kCommit = {"[0-9a-fA-F]{4,64}"};
    std::vector<std::string> fetch = {"fetch", "--quiet", "--tags", "origin"};
    if (RE2::FullMatch(ref, *kCommit)) {
      revision = ref;
    } else {
      fetch = {"fetch", "--quiet", "--", "origin", wanted};
    }
    RETURN_IF_ERROR(git(fetch).status());
  }
  const auto found =
      git({"rev-parse", "--quiet", "--verify", revision + "^{commit}"});
  if (absl::IsFailedPrecondition(found.status())) {
    return absl::InvalidArgumentError(
        ToUtf8(absl::StrCat(url, " has no commit ", wanted)));
  }
  RETURN_IF_ERROR(found.status());
  const std::string commit(absl::StripAsciiWhitespace(*found));
  RETURN_IF_ERROR(git({"checkout", "--quiet", "--detach", commit}).status());
  if (os::Exists(folder + "/.gitmodules")) {
    RETURN_IF_ERROR(
        git({"submodule", "--quiet", "update", "--init", "--recursive"})
            .status());
  }
  return commit;
}

}  // namespace kriger::job
