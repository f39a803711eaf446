#include "cli/progress.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/proto_time.h"
#include "base/text.h"
#include "cli/describe.h"
#include "cli/queue_news.h"
#include "cli/tables.h"
#include "cli/text.h"
#include "study/life_cycle.h"

namespace kriger::cli {
namespace {

// More would push what the user last typed off a tall window for no gain.
constexpr int kMaxRows = 20;

std::string Repeat(absl::string_view text, int count) {
  std::string repeated;
  for (int i = 0; i < count; ++i) absl::StrAppend(&repeated, text);
  return repeated;
}

// Whether the trial is running something other than its command.
bool IsPreparing(const v1::Trial& trial) {
  return trial.state() == v1::Trial::RUNNING && !trial.reason().empty();
}

std::string ActivityText(const v1::Trial& trial) {
  return absl::StrCat(TrialTitle(trial), ": ", Printable(trial.reason()));
}

// A quick trial may be seen for the first time when it has already ended, and
// one may end in an engine's queue without having started.
bool HasJustStarted(const v1::Trial& before, const v1::Trial& trial) {
  if (trial.state() == v1::Trial::QUEUED) return false;
  if (!IsWaiting(before) || trial.attempts().empty()) {
    return trial.attempts_size() > before.attempts_size();
  }
  return (trial.state() != v1::Trial::FAILED &&
          trial.state() != v1::Trial::CANCELLED) ||
         trial.attempts().rbegin()->has_exit_code();
}

// " (attempt 2, job 812 on gpu-04)", or what there is to say of it.
std::string AttemptText(const v1::Trial& trial) {
  std::string text = LocationOf(trial);
  if (trial.attempts_size() > 1) {
    text = absl::StrCat("attempt ", trial.attempts_size(),
                        text.empty() ? "" : ", ", text);
  }
  return text.empty() ? "" : absl::StrCat(" (", text, ")");
}

Line BestSoFar(const v1::Study& study) {
  if (!study.has_best_trial()) return {{"Best so far: none yet", Style::kDim}};
  if (HasTradeOff(study)) {
    return {{"Pareto set so far: "},
            {absl::StrJoin(study.pareto_trial_ids(), ", "), Style::kBold}};
  }
  const v1::Trial& best = study.best_trial();
  return {
      {"Best so far: "},
      {absl::StrCat(MetricOf(study), "=", RoundedNumber(best.objective())),
       Style::kBold},
      {absl::StrCat(" (trial ", best.id(), ")  ", ParamsText(study, best))}};
}

}  // namespace

std::vector<std::string> Progress::Apply(const v1::WatchStudyResponse& change) {
  const bool new_reason = change.study().reason() != study_.reason();
  study_ = change.study();
  std::vector<Event> events;
  QueueNews news;
  for (const v1::Trial& trial : change.trials()) {
    AddEvents(trial, events);
    news.Add(trial);
    trials_[trial.id()] = trial;
  }
  for (const QueueNews::Group& group : news.Groups()) {
    if (!told_reasons_.insert(group.kind).second) continue;
    events.push_back({absl::InfiniteFuture(), group.Text()});
  }
  std::ranges::stable_sort(events, {}, &Event::time);
  std::vector<std::string> lines;
  lines.reserve(events.size() + 1);
  for (const Event& event : events) {
    lines.push_back(absl::StrCat("[", ProgressText(study_), "] ", event.text));
  }
  if (new_reason && !study_.reason().empty() &&
      study_.state() == v1::Study::ACTIVE) {
    lines.push_back(absl::StrCat("[", ProgressText(study_), "] ",
                                 Printable(study_.reason())));
  }
  return lines;
}

void Progress::AddEvents(const v1::Trial& trial,
                         std::vector<Event>& events) const {
  const auto found = trials_.find(trial.id());
  const bool is_known = found != trials_.end();
  const v1::Trial& before =
      is_known ? found->second : v1::Trial::default_instance();
  const absl::Time start = ToTime(trial.start_time());
  const absl::Time end = ToTime(trial.end_time());
  if (!is_known && HasEnded(trial) && end < since_) return;

  const bool started = HasJustStarted(before, trial);
  if (started) {
    std::string text =
        absl::StrCat(TrialTitle(trial),
                     is_known || start >= since_ ? " started" : " is running");
    text += AttemptText(trial);
    if (!trial.params().empty())
      absl::StrAppend(&text, ": ", ParamsText(study_, trial));
    events.push_back({start, Printable(text)});
  }
  if (IsPreparing(trial) && (started || trial.reason() != before.reason())) {
    events.push_back({start, ActivityText(trial)});
  }
  if (HasEnded(trial) && (started || trial.state() != before.state())) {
    const char* mark = !IsWinner(study_, trial) ? ""
                       : HasTradeOff(study_)    ? " (in the Pareto set)"
                                                : " (best so far)";
    events.push_back({end, OutcomeText(study_, trial) + mark});
  } else if (trial.state() == v1::Trial::QUEUED &&
             before.state() == v1::Trial::RUNNING) {
    events.push_back({absl::InfinitePast(), OutcomeText(study_, trial)});
  }
}

std::optional<absl::Duration> Progress::TimeLeft(absl::Time now) const {
  absl::Duration total;
  int ended = 0;
  for (const auto& [id, trial] : trials_) {
    // Crashes are quick, and say little of the trials to come.
    if (trial.has_start_time() && !trial.discarded() &&
        (trial.state() == v1::Trial::SUCCEEDED ||
         trial.state() == v1::Trial::STOPPED)) {
      total += RunningTime(trial, now);
      ++ended;
    }
  }
  const int running = study_.counts().running();
  if (ended == 0 || running == 0 || study_.state() != v1::Study::ACTIVE)
    return std::nullopt;
  const absl::Duration mean = total / ended;

  // When each slot falls free. The trials to come take the slots in that order,
  // round after round.
  std::vector<absl::Duration> slots;
  for (const auto& [id, trial] : trials_) {
    if (trial.state() != v1::Trial::RUNNING) continue;
    slots.push_back(
        std::max(mean - RunningTime(trial, now), absl::ZeroDuration()));
  }
  if (slots.empty()) return std::nullopt;
  std::ranges::sort(slots);
  const int64_t to_come =
      CountExpected(study_) - CountEnded(study_.counts()) - running;
  if (to_come == 0) return slots.back();
  const int64_t last = to_come - 1;
  return slots[last % std::ssize(slots)] +
         mean * (last / std::ssize(slots) + 1);
}

Line Progress::ProgressBar(const Screen& screen, absl::Time now) const {
  const int width = std::clamp(screen.columns - 48, 0, 32);
  const auto filled =
      static_cast<int>(int64_t{width} * CountEnded(study_.counts()) /
                       std::max(CountExpected(study_), 1));
  Line line = {
      {Repeat(screen.unicode ? "\u2588" : "#", filled), Style::kGreen},
      {Repeat(screen.unicode ? "\u2591" : "-", width - filled), Style::kDim},
      {absl::StrCat(width > 0 ? " " : "", ProgressText(study_), " trials")}};
  if (const std::optional<absl::Duration> left = TimeLeft(now)) {
    line.push_back({absl::StrCat(
        ", about ", ShortDuration(std::max(*left, absl::Seconds(1))),
        " left")});
  }
  return line;
}

std::vector<v1::Trial> Progress::ChooseRows(size_t count) const {
  std::set<int64_t> ids;
  const auto choose = [&](const auto& wanted) {
    for (auto it = trials_.rbegin(); it != trials_.rend() && ids.size() < count;
         ++it) {
      if (wanted(it->second)) ids.insert(it->first);
    }
  };
  choose([](const v1::Trial& trial) {
    return trial.state() == v1::Trial::RUNNING;
  });
  choose([this](const v1::Trial& trial) {
    return trial.id() == study_.best_trial().id() || IsWinner(study_, trial);
  });
  choose([](const v1::Trial& trial) { return HasEnded(trial); });
  choose([](const v1::Trial&) { return true; });
  std::vector<v1::Trial> rows;
  rows.reserve(ids.size());
  for (const int64_t id : ids) rows.push_back(trials_.at(id));
  return rows;
}

std::vector<Line> Progress::Frame(const Screen& screen, absl::Time now,
                                  absl::string_view hint) const {
  std::vector<Line> status = {ProgressBar(screen, now)};
  if (!MetricOf(study_).empty() && !HasEnded(study_))
    status.push_back(BestSoFar(study_));
  if (!study_.reason().empty() && !HasEnded(study_)) {
    status.push_back({{study_.reason(), Style::kYellow}});
  }
  // The table may have no room for reasons.
  const auto preparing = std::ranges::find_if(
      trials_, [](const auto& entry) { return IsPreparing(entry.second); });
  if (preparing != trials_.end()) {
    status.push_back({{ActivityText(preparing->second), Style::kYellow}});
  }
  QueueNews news;
  for (const auto& [id, trial] : trials_) news.Add(trial);
  for (const QueueNews::Group& group : news.Groups()) {
    status.push_back({{group.Text(), Style::kYellow}});
  }
  if (!HasEnded(study_)) {
    status.push_back(
        {{absl::StrCat(CountsText(study_.counts()), ". ", hint), Style::kDim}});
  }

  // The table's heading and the line below it take two rows.
  const int room =
      std::min(screen.rows - static_cast<int>(status.size()) - 2, kMaxRows);
  std::vector<Line> frame;
  if (room > 0 && !trials_.empty()) {
    const std::vector<v1::Trial> rows = ChooseRows(room);
    frame = TrialTable(
        study_, rows,
        HasSearchSpace(study_) ? OtherMetrics::kHidden : OtherMetrics::kShown,
        now, screen.columns);
    const auto hidden = std::ssize(trials_) - std::ssize(rows);
    frame.push_back(
        {{hidden == 0 ? ""
                      : absl::StrCat("and ", CountOf(hidden, "more trial"),
                                     ": ", CommandFor("trials", study_)),
          Style::kDim}});
  }
  frame.insert(frame.end(), status.begin(), status.end());
  if (std::ssize(frame) > screen.rows) frame.resize(screen.rows);
  return frame;
}

}  // namespace kriger::cli
