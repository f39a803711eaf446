#include "tuner/confirmations.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "study/repeats.h"

namespace kriger::tuner {
namespace {

struct Group {
  bool has_values() const { return !scores.empty(); }

  v1::Confirmation summary;
  std::map<std::string, std::vector<double>> values;
  // In the first objective.
  std::vector<double> scores;
};

void CountRerun(const LiveStudy& study, const v1::Trial& run, Group& group) {
  v1::Confirmation& summary = group.summary;
  summary.set_trial_id(run.confirms());
  summary.add_run_ids(run.id());
  if (!HasEnded(run)) {
    summary.set_unfinished(summary.unfinished() + 1);
  } else if (run.state() == v1::Trial::FAILED) {
    summary.set_failed(summary.failed() + 1);
  } else if (HasFinalValue(run)) {
    summary.set_succeeded(summary.succeeded() + 1);
    group.scores.push_back(study.objective().Score(run.objective()));
    for (const std::string& metric : study.criteria().metrics()) {
      const auto value = run.metrics().find(metric);
      if (value == run.metrics().end() || !std::isfinite(value->second))
        continue;
      group.values[metric].push_back(value->second);
    }
  }
}

void Average(const Criteria& criteria, Group& group) {
  MetricMap means;
  for (const auto& [metric, values] : group.values) {
    means[metric] =
        ((*group.summary.mutable_means())[metric] = MeanOf(values)).value();
  }
  for (std::string& violation :
       criteria.Violations(means, group.has_values())) {
    group.summary.add_violations(std::move(violation));
  }
}

// The best first.
std::vector<Group> Groups(const LiveStudy& study) {
  std::map<int64_t, Group> by_trial;
  for (const LiveTrial& live : study.trials()) {
    const v1::Trial& run = live.record.trial();
    if (run.origin() == v1::Trial::CONFIRMATION && !run.discarded() &&
        !study.trial(run.confirms()).record.trial().discarded()) {
      CountRerun(study, run, by_trial[run.confirms()]);
    }
  }
  std::vector<Group> groups;
  for (auto& [id, group] : by_trial) {
    Average(study.criteria(), group);
    groups.push_back(std::move(group));
  }
  std::ranges::stable_sort(groups, std::greater(), [](const Group& group) {
    return std::tuple(group.has_values(), group.summary.violations().empty(),
                      group.has_values() ? MeanOf(group.scores).value() : 0);
  });
  return groups;
}

bool IsConstant(const Group& group) {
  return std::ranges::all_of(group.values, [](const auto& entry) {
    return std::ranges::min(entry.second) == std::ranges::max(entry.second);
  });
}

// Compares the first with each of the others; all have two values or more.
std::string Comparison(const std::vector<Group>& groups) {
  const Group& first = groups.front();
  std::vector<int64_t> close;
  for (size_t i = 1; i < groups.size(); ++i) {
    if (DifferenceOf(first.scores, groups[i].scores).low() > 0) continue;
    close.push_back(groups[i].summary.trial_id());
  }
  const std::string winner =
      absl::StrCat("trial ", first.summary.trial_id(), " has the best mean");
  if (!close.empty()) {
    return absl::StrCat(winner, ", but the reruns cannot tell it from trial",
                        close.size() > 1 ? "s " : " ",
                        absl::StrJoin(close, ", "));
  }
  const v1::Estimate lead = DifferenceOf(first.scores, groups[1].scores);
  return absl::StrFormat(
      "%s, and is clearly better than the others: it leads trial %d by %.3g "
      "(95%% interval: %.3g to %.3g)",
      winner, groups[1].summary.trial_id(), lead.value(), lead.low(),
      lead.high());
}

std::string Verdict(const LiveStudy& study, std::vector<Group> groups) {
  if (groups.empty() || !groups.front().has_values()) return "";
  if (!groups.front().summary.violations().empty()) {
    return "no trial meets metricConstraints on average";
  }
  const v1::Confirmation first = groups.front().summary;
  std::erase_if(groups, [](const Group& group) {
    return !group.has_values() || !group.summary.violations().empty();
  });
  if (std::ranges::any_of(
          groups, [](const Group& group) { return group.scores.size() < 2; })) {
    return "it takes two results of each trial to judge them";
  }
  std::vector<std::string> parts;
  if (groups.size() > 1 && !study.criteria().has_trade_off()) {
    parts.push_back(Comparison(groups));
  }
  if (first.failed() > 0) {
    parts.push_back(absl::StrCat("the mean of trial ", first.trial_id(),
                                 " leaves out the ", first.failed(),
                                 " of its reruns that failed"));
  }
  if (std::ranges::all_of(groups, IsConstant)) {
    parts.emplace_back(
        "no trial's reruns differ at all, so either there is no noise or the "
        "script ignores the trial's seed");
  }
  return absl::StrJoin(parts, "; ");
}

}  // namespace

v1::ListConfirmationsResponse SummarizeConfirmations(const LiveStudy& study) {
  v1::ListConfirmationsResponse response;
  std::vector<Group> groups = Groups(study);
  for (const Group& group : groups)
    *response.add_confirmations() = group.summary;
  response.set_verdict(Verdict(study, std::move(groups)));
  return response;
}

}  // namespace kriger::tuner
