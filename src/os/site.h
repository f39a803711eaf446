// The layout of a place that shares no files with the server: a pod, or a
// worker's folder.

#ifndef KRIGER_OS_SITE_H_
#define KRIGER_OS_SITE_H_

namespace kriger::os {

// Launches name paths under this folder. A pod has it as it is; a worker
// replaces the text with its own folder wherever it occurs.
inline constexpr char kSiteRoot[] = "/kriger.site";

// Outlasts attempts: what is prepared, and what is sent to be read.
inline constexpr char kSiteCache[] = "/kriger.site/cache";

// Followed by an attempt's id: holds its trial's folder, workspace and log, and
// goes with the attempt.
inline constexpr char kSiteWork[] = "/kriger.site/work/";

// Followed by an attempt's id: its AttemptFolder.
inline constexpr char kSiteAttempts[] = "/kriger.site/attempts/";

// Starts the names of what is on its way to or from a site. They lie at the top
// of the folder that is being written.
inline constexpr char kDraftPrefix[] = ".kriger-part-";

}  // namespace kriger::os

#endif  // KRIGER_OS_SITE_H_
