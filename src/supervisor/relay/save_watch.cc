#include "supervisor/relay/save_watch.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "os/files.h"
#include "supervisor/relay/file_entries.h"

namespace kriger::supervisor {
namespace {

using internal::FileEntry;

// The longest pause within a save: between two files, and within one.
constexpr absl::Duration kPauseBetweenFiles = absl::Seconds(2);
constexpr absl::Duration kPauseWithinFile = absl::Seconds(10);
// Where no writer shows, a file is finished once it has been still this long.
constexpr absl::Duration kStillTime = absl::Seconds(5);
// How long a finished file waits while others appear, and while one swells.
constexpr absl::Duration kPatience = absl::Seconds(20);
constexpr absl::Duration kLongPatience = absl::Minutes(2);
constexpr int64_t kManyBytes = int64_t{1} << 20;

bool ShowsWriters(const std::string& closed_file) {
  const absl::StatusOr<os::Descriptor> file = os::Open(closed_file, O_RDONLY);
  return file.ok() && !IsOpenForWriting(file->get()).value_or(true);
}

}  // namespace

SaveWatch::SaveWatch(const std::string& closed_file)
    : shows_writers_(ShowsWriters(closed_file)) {}

std::vector<TrialFile> SaveWatch::Sift(std::vector<TrialFile> changes,
                                       absl::Duration now) {
  std::map<std::string, Sighting> earlier = std::exchange(sightings_, {});
  std::vector<TrialFile> finished;
  for (TrialFile& file : changes) {
    const FileEntry& entry = file.entry;
    Sighting sighting{.since = now};
    if (auto known = earlier.extract(entry.path())) {
      sighting = std::move(known.mapped());
    }
    if (sighting.entry.SerializeAsString() != entry.SerializeAsString()) {
      sighting.changed_at = now;
    }
    if (std::abs(entry.size() - sighting.swelled_size) >= kManyBytes) {
      sighting.swelled_at = now;
      sighting.swelled_size = entry.size();
    }
    sighting.is_finished = IsFinished(file, sighting, now);
    sighting.entry = entry;
    sightings_[entry.path()] = sighting;
    if (sighting.is_finished) finished.push_back(std::move(file));
  }
  return finished;
}

// `sighting` still has the entry of the scan before.
bool SaveWatch::IsFinished(const TrialFile& file, const Sighting& sighting,
                           absl::Duration now) const {
  FileEntry entry = file.entry;
  if (entry.kind() != FileEntry::REGULAR) return true;
  // A large file that is added to all the time would be sent all the time.
  if (entry.size() >= kManyBytes && entry.inode() == sighting.entry.inode() &&
      entry.size() > sighting.entry.size()) {
    return false;
  }
  const absl::StatusOr<os::Descriptor> open = OpenEntry(file.source, entry);
  if (!open.ok()) return false;
  return shows_writers_ ? !IsOpenForWriting(open->get()).value_or(false)
                        : now - sighting.changed_at >= kStillTime;
}

bool SaveWatch::IsSaving(absl::Duration now) const {
  absl::Duration waited;
  absl::Duration patience;
  for (const auto& [path, sighting] : sightings_) {
    if (sighting.is_finished) waited = std::max(waited, now - sighting.since);
    const absl::Duration pause =
        sighting.is_finished ? kPauseBetweenFiles : kPauseWithinFile;
    if (now - sighting.swelled_at < pause) {
      patience = kLongPatience;
    } else if (now - sighting.since < pause) {
      patience = std::max(patience, kPatience);
    }
  }
  return waited < patience;
}

absl::Duration SaveWatch::NewestUnfinished() const {
  absl::Duration newest = -absl::InfiniteDuration();
  for (const auto& [path, sighting] : sightings_) {
    if (!sighting.is_finished) newest = std::max(newest, sighting.since);
  }
  return newest;
}

void SaveWatch::ForgetFinished() {
  std::erase_if(sightings_, [](const auto& sighting) {
    return sighting.second.is_finished;
  });
}

}  // namespace kriger::supervisor
