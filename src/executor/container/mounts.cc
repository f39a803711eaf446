#include "executor/container/mounts.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/files.h"
#include "os/paths.h"

namespace kriger::executor {
namespace {

using ByTarget = std::map<std::string, Mount>;

// As a field of a CSV line.
std::string Field(const std::string& text) {
  if (text.find_first_of(",\"\n") == std::string::npos) return text;
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

// From SOURCE[:TARGET][:ro]. The config's folder may have put colons in SOURCE.
Mount ParseMount(absl::string_view text) {
  const bool is_writable = !absl::ConsumeSuffix(&text, ":ro");
  const std::string paths(text);
  const size_t colon = paths.rfind(":/");
  if (colon == std::string::npos || os::Exists(paths)) {
    return {paths, paths, is_writable};
  }
  return {paths.substr(0, colon), paths.substr(colon + 1), is_writable};
}

// Of two at one target the later counts, but nothing becomes read-only.
void Add(Mount mount, ByTarget& mounts) {
  mount.target = os::ResolvePath("/", mount.target);
  const auto [place, is_new] = mounts.try_emplace(mount.target, mount);
  if (is_new) return;
  mount.is_writable |=
      place->second.source == mount.source && place->second.is_writable;
  place->second = mount;
}

absl::Status AddOwn(const Mount& mount, ByTarget& mounts) {
  if (!os::Exists(mount.source)) {
    if (!mount.is_writable) return os::ErrnoError("mount", mount.source);
    RETURN_IF_ERROR(os::MakeDirectories(mount.source));
  }
  Add(mount, mounts);
  return absl::OkStatus();
}

// The supervisor turns the other bindings into links, in their top folders.
absl::Status AddBindings(const internal::Launch& launch,
                         const std::string& scratch, ByTarget& mounts) {
  for (const internal::Binding& binding : launch.mounts()) {
    const std::string& target = binding.target();
    const std::string top = target.substr(0, target.find('/', 1));
    RETURN_IF_ERROR(
        AddOwn(binding.source() == launch.trial_dir()
                   ? Mount{binding.source(), target}
                   : Mount{absl::StrCat(scratch, "/root", top), top},
               mounts));
  }
  return absl::OkStatus();
}

// The nearest one above `mount`.
const Mount* HolderOf(const Mount& mount, const std::vector<Mount>& earlier) {
  const auto found =
      std::find_if(earlier.rbegin(), earlier.rend(), [&](const Mount& other) {
        return os::IsWithin(mount.target, other.target);
      });
  return found == earlier.rend() ? nullptr : &*found;
}

// Files cannot be renamed from one mount to another, so none is made for what
// another shows already.
absl::StatusOr<std::vector<Mount>> Nest(const ByTarget& mounts,
                                        const std::string& scratch) {
  std::vector<Mount> needed;
  for (const auto& [target, mount] : mounts) {
    if (const Mount* const holder = HolderOf(mount, needed)) {
      const std::string point =
          os::RealPath(holder->source) + target.substr(holder->target.size());
      if (point == os::RealPath(mount.source) &&
          holder->is_writable == mount.is_writable) {
        continue;
      }
      if (os::IsWithin(holder->source, scratch) &&
          os::IsDirectory(mount.source)) {
        RETURN_IF_ERROR(os::MakeDirectories(point));
      }
    }
    needed.push_back(mount);
  }
  return needed;
}

}  // namespace

std::string Mount::Option() const {
  return absl::StrCat("type=bind,", Field("source=" + source), ",",
                      Field("target=" + target),
                      is_writable ? "" : ",readonly");
}

absl::Status CheckMounts(const v1::ExecutorSpec& spec) {
  for (const std::string& text : spec.mounts()) {
    const std::string source = ParseMount(text).source;
    if (os::Exists(source)) continue;
    return absl::InvalidArgumentError(
        "job.executor.mounts: there is no file or folder " + ToUtf8(source));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Mount>> PrepareMounts(
    const Job& job, int replica, const std::string& supervisor) {
  const std::string& folder = job.folder.path();
  const std::string scratch = absl::StrCat(folder, "/container-", replica);
  const std::string programs = os::ParentPath(supervisor);
  ByTarget mounts;
  for (const Mount& mount :
       {Mount{folder, folder}, Mount{scratch + "/home", kContainerHome},
        Mount{programs, programs, /*is_writable=*/false}}) {
    RETURN_IF_ERROR(AddOwn(mount, mounts));
  }
  for (const auto& shipment : job.launch.placement().shipments()) {
    RETURN_IF_ERROR(
        AddOwn({shipment.source(), shipment.target(), shipment.is_writable()},
               mounts));
  }
  RETURN_IF_ERROR(AddBindings(job.launch, scratch, mounts));
  for (const std::string& text : job.spec().mounts()) {
    Add(ParseMount(text), mounts);
  }
  return Nest(mounts, scratch);
}

}  // namespace kriger::executor
