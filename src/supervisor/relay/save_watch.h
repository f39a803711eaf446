#ifndef KRIGER_SUPERVISOR_RELAY_SAVE_WATCH_H_
#define KRIGER_SUPERVISOR_RELAY_SAVE_WATCH_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "kriger/internal/relay.pb.h"
#include "supervisor/relay/trial_scan.h"

namespace kriger::supervisor {

// Tells from one scan after another which files a running trial has finished,
// and whether it is in the middle of saving several. Times are readings of
// os::Uptime, since a renamed file's own say nothing of when it came.
class SaveWatch {
 public:
  // `closed_file` shows whether its file system tells of writers.
  explicit SaveWatch(const std::string& closed_file);

  // Of all that the near end lacks, gives those that are finished.
  std::vector<TrialFile> Sift(std::vector<TrialFile> changes,
                              absl::Duration now);

  // Whether more is likely to follow that belongs with them. A trial that never
  // pauses is not waited for without end.
  bool IsSaving(absl::Duration now) const;

  // When the latest of the unfinished files appeared.
  absl::Duration NewestUnfinished() const;

  // The finished ones have been dealt with: a further change counts as new.
  void ForgetFinished();

 private:
  struct Sighting {
    internal::FileEntry entry;
    absl::Duration since;
    absl::Duration changed_at;
    // When it last grew or shrank by much, as a log does not, and to what size.
    absl::Duration swelled_at = -absl::InfiniteDuration();
    int64_t swelled_size = 0;
    bool is_finished = false;
  };

  bool IsFinished(const TrialFile& file, const Sighting& sighting,
                  absl::Duration now) const;

  const bool shows_writers_;
  // By path.
  std::map<std::string, Sighting> sightings_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_SAVE_WATCH_H_
