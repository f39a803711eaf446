#include "supervisor/relay/batch_store.h"

#include <unistd.h>

#include <cstdio>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "os/files.h"
#include "os/folder.h"
#include "os/site.h"
#include "supervisor/file_trees.h"

namespace kriger::supervisor {
namespace {

constexpr char kWhole[] = ".whole";

bool IsFolder(const std::string& path) {
  const std::optional<struct stat> info = Inspect(path);
  return info && S_ISDIR(info->st_mode);
}

absl::Status Rename(const std::string& from, const std::string& to) {
  return std::rename(from.c_str(), to.c_str()) == 0
             ? absl::OkStatus()
             : os::ErrnoError("write", to);
}

// Moves the contents of `from` into `to`, and follows no link in either. Only a
// lack of room is an error, since no later try would mend the rest.
absl::Status Merge(const std::string& from, const std::string& to,
                   std::vector<std::string>& refusals) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, NamesIn(from));
  for (const std::string& name : names) {
    const std::string source = absl::StrCat(from, "/", name);
    const std::string target = absl::StrCat(to, "/", name);
    const bool is_folder = IsFolder(source);
    if (is_folder != IsFolder(target)) ForceRemove(target).IgnoreError();
    const absl::Status moved = is_folder && IsFolder(target)
                                   ? Merge(source, target, refusals)
                                   : Rename(source, target);
    if (absl::IsResourceExhausted(moved)) return moved;
    if (!moved.ok()) refusals.emplace_back(moved.message());
  }
  return absl::OkStatus();
}

}  // namespace

std::string BatchStore::Aside() const {
  return absl::StrCat(root_, "/", os::kDraftPrefix, "batches");
}

Stored BatchStore::Store(const internal::RelayRequest& request) const {
  const std::string prefix = absl::StrCat(request.replica(), "-");
  const std::string name = absl::StrCat(prefix, absl::Hex(request.batch()));
  const std::string arriving = absl::StrCat(Aside(), "/", name);
  const std::string whole =
      absl::StrCat(Aside(), "/", request.replica(), kWhole);
  const std::string mark = absl::StrCat(marks_, "/batch-", request.replica());

  Stored earlier;
  PutInPlace(whole, earlier);
  if (!earlier.trouble.ok()) return earlier;
  if (os::ReadFile(mark).value_or("") == name) {
    earlier.files = request.files_size();
    return earlier;
  }
  for (const std::string& other : os::ListFolder(Aside())) {
    if (other.starts_with(prefix) && other != name) {
      ForceRemove(absl::StrCat(Aside(), "/", other)).IgnoreError();
    }
  }
  Stored stored = StorePieces(arriving, request.replica(), request.files());
  if (!request.ends_batch() || stored.files < request.files_size() ||
      !Inspect(arriving)) {
    return stored;
  }
  RemoveDrafts(arriving);
  stored.trouble = Rename(arriving, whole);
  if (!stored.trouble.ok()) return stored;
  // Without the mark, a lost answer has the batch sent again.
  os::ReplaceFile(mark, name, os::Durability::kSurvivesKill).IgnoreError();
  PutInPlace(whole, stored);
  return stored;
}

void BatchStore::PutInPlace(const std::string& whole, Stored& stored) const {
  if (!Inspect(whole)) return;
  stored.trouble = Merge(whole, root_, stored.refusals);
  if (!stored.trouble.ok()) return;
  ForceRemove(whole).IgnoreError();
  rmdir(Aside().c_str());
}

void BatchStore::Close() const {
  for (const std::string& name : os::ListFolder(Aside())) {
    if (!name.ends_with(kWhole)) {
      ForceRemove(absl::StrCat(Aside(), "/", name)).IgnoreError();
    }
  }
  for (const std::string& name : os::ListFolder(Aside())) {
    Stored ignored;
    if (name.ends_with(kWhole)) {
      PutInPlace(absl::StrCat(Aside(), "/", name), ignored);
    }
  }
  ForceRemove(Aside()).IgnoreError();
}

}  // namespace kriger::supervisor
