#include "executor/job_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/files.h"
#include "os/folder.h"
#include "supervisor/journal.h"

namespace kriger::executor {
namespace {

constexpr char kJob[] = ".job";
constexpr char kSubmitting[] = ".submitting";
constexpr char kSubmitted[] = ".submitted";
constexpr char kEnding[] = ".ending";

absl::Status Touch(const std::string& path) {
  return os::Open(path, O_WRONLY | O_CREAT).status();
}

absl::Status Sync(const std::string& path) {
  ASSIGN_OR_RETURN(const os::Descriptor file, os::Open(path, O_RDONLY));
  return fsync(file.get()) == 0 || errno == EINVAL
             ? absl::OkStatus()
             : os::ErrnoError("sync", path);
}

std::optional<internal::Exit> ReadExit(const std::string& path) {
  const absl::StatusOr<std::string> bytes = os::ReadFile(path);
  internal::Exit exit;
  // An empty one is what a power cut leaves.
  if (!bytes.ok() || bytes->empty() || !exit.ParseFromString(*bytes)) {
    return std::nullopt;
  }
  return exit;
}

}  // namespace

bool HasJournalBegun(const supervisor::AttemptFolder& folder) {
  return !os::ReadFile(folder.journal(), 0, 1).value_or("").empty();
}

std::vector<std::string> JobFiles::ListIds(const std::string& parent) {
  std::vector<std::string> ids;
  for (const std::string& name : os::ListFolder(parent)) {
    if (absl::string_view id = name; absl::ConsumeSuffix(&id, kJob)) {
      ids.emplace_back(id);
    }
  }
  return ids;
}

absl::Status JobFiles::Create(const internal::Launch& launch) const {
  internal::Launch for_supervisor = launch;
  for_supervisor.clear_placement();
  RETURN_IF_ERROR(folder_.WriteLaunch(for_supervisor));
  // An NFS client that has missed a file goes on missing it for a while.
  RETURN_IF_ERROR(Touch(folder_.journal()));
  RETURN_IF_ERROR(os::MakeDirectories(folder_.notes(), 0700));
  return os::ReplaceFile(Beside(kJob), launch.SerializeAsString(),
                         os::Durability::kSurvivesKill);
}

absl::StatusOr<internal::Launch> JobFiles::ReadLaunch() const {
  ASSIGN_OR_RETURN(const std::string bytes, os::ReadFile(Beside(kJob)));
  internal::Launch launch;
  if (!launch.ParseFromString(bytes) || launch.attempt_id().empty()) {
    return absl::DataLossError(ToUtf8(Beside(kJob)) + " is damaged");
  }
  return launch;
}

absl::Status JobFiles::MarkSubmitting() const {
  RETURN_IF_ERROR(Sync(Beside(kJob)));
  RETURN_IF_ERROR(Sync(folder_.launch_file()));
  RETURN_IF_ERROR(Touch(Beside(kSubmitting)));
  return Sync(os::ParentPath(folder_.path()));
}

bool JobFiles::MayBeSubmitted() const {
  return os::Exists(Beside(kSubmitting));
}

// Without the mark, a later server asks the engine.
void JobFiles::MarkSubmitted() const {
  Touch(Beside(kSubmitted)).IgnoreError();
}

bool JobFiles::IsSubmitted() const { return os::Exists(Beside(kSubmitted)); }

// Without the file, a later server goes by the journal.
void JobFiles::SaveEnding(const internal::Exit& exit) const {
  os::ReplaceFile(Beside(kEnding), exit.SerializeAsString(),
                  os::Durability::kSurvivesKill)
      .IgnoreError();
}

std::optional<internal::Exit> JobFiles::ReadEnding() const {
  return ReadExit(Beside(kEnding));
}

bool JobFiles::HasJournalBegun() const {
  return executor::HasJournalBegun(folder_);
}

std::optional<internal::Exit> JobFiles::FindExit() const {
  for (int64_t offset = 0;;) {
    const auto part = supervisor::ReadJournal(folder_.journal(), offset);
    if (!part.ok() || part->entries.empty()) break;
    if (part->complete) return part->entries.back().exit();
    offset = part->next_offset;
  }
  // Listing it makes an NFS client look for new files.
  os::ListFolder(folder_.path());
  return ReadExit(folder_.outcome());
}

absl::Status JobFiles::Remove() const {
  // The attempt must not seem to be one that was never submitted.
  RETURN_IF_ERROR(folder_.Remove());
  for (const char* suffix : {kJob, kSubmitting, kSubmitted, kEnding}) {
    RETURN_IF_ERROR(os::RemoveTree(Beside(suffix)));
  }
  return absl::OkStatus();
}

}  // namespace kriger::executor
