// What a command that follows a study knows of it, and the two ways to show it.

#ifndef KRIGER_CLI_PROGRESS_H_
#define KRIGER_CLI_PROGRESS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "cli/layout.h"
#include "kriger/v1/service.pb.h"

namespace kriger::cli {

class Progress {
 public:
  // What happened before `since` is shown in frames, but is no event.
  explicit Progress(absl::Time since) : since_(since) {}

  // Takes in a change, and returns a line for each event in it. A repeat, as
  // after reconnecting, has none.
  std::vector<std::string> Apply(const v1::WatchStudyResponse& change);

  const v1::Study& study() const { return study_; }
  const std::map<int64_t, v1::Trial>& trials() const { return trials_; }

  // From the mean length of the ended trials; unknown before the first.
  std::optional<absl::Duration> TimeLeft(absl::Time now) const;

  // The live view, within `screen`. `hint` is its last line.
  std::vector<Line> Frame(const Screen& screen, absl::Time now,
                          absl::string_view hint) const;

 private:
  struct Event {
    absl::Time time;
    std::string text;
  };
  void AddEvents(const v1::Trial& trial, std::vector<Event>& events) const;
  Line ProgressBar(const Screen& screen, absl::Time now) const;
  // Running trials first, then the best, then the latest; by ascending id.
  std::vector<v1::Trial> ChooseRows(size_t count) const;

  absl::Time since_;
  v1::Study study_;
  std::map<int64_t, v1::Trial> trials_;
  // The kinds of reasons for waiting that have been events.
  std::set<std::string> told_reasons_;
};

}  // namespace kriger::cli

#endif  // KRIGER_CLI_PROGRESS_H_
