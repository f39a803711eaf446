// The Tuner's calls that name the best trials, and put them to the test.

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "study/parameter_constraints.h"
#include "tuner/confirmations.h"
#include "tuner/study_ending.h"
#include "tuner/tuner.h"

namespace kriger::tuner {
namespace {

constexpr int kDefaultTop = 3;
constexpr int kDefaultRepeats = 5;
constexpr int kMaxReruns = 1000;

using Trials = std::vector<const v1::Trial*>;

// Empty unless it is the limits that leave the study without a best trial.
std::string InfeasibilityNote(const LiveStudy& study) {
  const Criteria& criteria = study.criteria();
  const v1::Trial* nearest = nullptr;
  for (const LiveTrial& live : study.trials()) {
    const v1::Trial& trial = live.record.trial();
    if (trial.violations().empty() || trial.discarded() ||
        trial.origin() == v1::Trial::CONFIRMATION) {
      continue;
    }
    if (nearest == nullptr || criteria.Excess(trial.metrics()) <
                                  criteria.Excess(nearest->metrics())) {
      nearest = &trial;
    }
  }
  if (nearest == nullptr) return "";
  return absl::StrCat("no trial is feasible; the nearest is trial ",
                      nearest->id(), ", where ",
                      absl::StrJoin(nearest->violations(), " and "));
}

void AddConfirmations(const LiveStudy& study,
                      v1::ListBestTrialsResponse& response) {
  const v1::ListConfirmationsResponse all = SummarizeConfirmations(study);
  for (v1::Trial& trial : *response.mutable_trials()) {
    const auto own = std::ranges::find(all.confirmations(), trial.id(),
                                       &v1::Confirmation::trial_id);
    if (own != all.confirmations().end()) *trial.mutable_confirmation() = *own;
  }
  if (!all.verdict().empty()) response.add_notes("reruns: " + all.verdict());
}

// Evenly spread along the first objective, from one end to the other.
Trials SpreadOver(const Trials& front, size_t count) {
  if (front.size() <= count) return front;
  Trials chosen = {front.front()};
  for (size_t i = 1; i < count; ++i) {
    chosen.push_back(front[i * (front.size() - 1) / (count - 1)]);
  }
  return chosen;
}

// The best that may be launched, and of equal runs only one.
Trials TopTrials(const LiveStudy& study, size_t count) {
  const Objective& objective = study.objective();
  Trials ranked;
  if (study.criteria().has_trade_off()) {
    ranked = study.Leaders();
  } else {
    for (const LiveTrial& live : study.trials()) {
      if (objective.CanWin(live.record.trial())) {
        ranked.push_back(&live.record.trial());
      }
    }
    std::ranges::sort(ranked, [&](const v1::Trial* a, const v1::Trial* b) {
      return objective.Beats(*a, *b);
    });
  }
  std::set<std::string> seen;
  std::erase_if(ranked, [&](const v1::Trial* trial) {
    const LiveTrial& live = study.trial(trial->id());
    return !study.space().Allows(live.point) ||
           !seen.insert(live.record.plan_id() + ParamsJson(trial->params()))
                .second;
  });
  if (study.criteria().has_trade_off()) return SpreadOver(ranked, count);
  ranked.resize(std::min(ranked.size(), count));
  return ranked;
}

absl::StatusOr<Trials> ChooseTrials(const LiveStudy& study,
                                    const v1::ConfirmTrialsRequest& request) {
  if (request.trial_ids().empty()) {
    Trials top =
        TopTrials(study, request.top() > 0 ? request.top() : kDefaultTop);
    if (!top.empty()) return top;
    const std::string note = InfeasibilityNote(study);
    return absl::FailedPreconditionError(absl::StrCat(
        "study ", study.config().name(), " has no best trial to confirm",
        note.empty() ? "" : ": ", note));
  }
  Trials named;
  for (const int64_t id :
       std::set(request.trial_ids().begin(), request.trial_ids().end())) {
    RETURN_IF_ERROR(study.CheckTrialExists(id));
    const v1::Trial& trial = study.trial(id).record.trial();
    if (trial.origin() == v1::Trial::CONFIRMATION || trial.discarded() ||
        !HasEnded(trial)) {
      return absl::FailedPreconditionError(absl::StrCat(
          "trial ", id,
          trial.discarded() ? " is discarded"
          : trial.confirms() > 0
              ? absl::StrCat(" is itself a rerun of trial ", trial.confirms())
              : " has not ended"));
    }
    RETURN_IF_ERROR(
        job::About(absl::StrCat("trial ", id),
                   CheckAllowed(study.space(), study.trial(id).point)));
    named.push_back(&trial);
  }
  return named;
}

absl::Status CheckRequest(const LiveStudy& study,
                          const v1::ConfirmTrialsRequest& request) {
  if (request.top() < 0 || request.repeats() < 0) {
    return absl::InvalidArgumentError("top and repeats cannot be negative");
  }
  if (request.top() > 0 && !request.trial_ids().empty()) {
    return absl::InvalidArgumentError("give either top or trial_ids");
  }
  if (!study.objective().exists()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "study ", study.config().name(), " has no objective to confirm"));
  }
  if (study.state() == v1::Study::STOPPING) {
    return absl::FailedPreconditionError(absl::StrCat(
        "study ", study.config().name(), " is stopping: wait until it has"));
  }
  return absl::OkStatus();
}

int64_t AddRerun(const v1::Trial& original, Draft& draft) {
  TrialRecord& record =
      draft.AddTrial(original.params(), v1::Trial::CONFIRMATION);
  record.set_plan_id(draft.study().trial(original.id()).record.plan_id());
  v1::Trial& trial = *record.mutable_trial();
  trial.set_confirms(original.id());
  if (original.has_source()) *trial.mutable_source() = original.source();
  *trial.mutable_inputs() = original.inputs();
  return trial.id();
}

// Reruns that an earlier call has left unfinished count among the repeats. The
// rest go round by round, so that an interruption leaves all equally tested.
std::vector<int64_t> QueueReruns(const Trials& chosen, int repeats,
                                 Draft& draft) {
  const LiveStudy& study = draft.study();
  std::vector<int64_t> ids;
  std::map<int64_t, int> unfinished;
  for (const auto state : {v1::Trial::RUNNING, v1::Trial::QUEUED}) {
    for (const int64_t id : study.confirmations(state)) {
      ++unfinished[study.trial(id).record.trial().confirms()];
      ids.push_back(id);
    }
  }
  for (int round = 0; round < repeats; ++round) {
    for (const v1::Trial* trial : chosen) {
      if (round >= unfinished[trial->id()])
        ids.push_back(AddRerun(*trial, draft));
    }
  }
  return ids;
}

}  // namespace

absl::StatusOr<v1::ListBestTrialsResponse> Tuner::ListBestTrials(
    const v1::ListBestTrialsRequest& request) {
  ASSIGN_OR_RETURN(Locked locked, LockStudy(request.parent()));
  const LiveStudy& study = *locked.study;
  v1::ListBestTrialsResponse response;
  for (const v1::Trial* leader : study.Leaders())
    *response.add_trials() = *leader;
  if (study.best() == nullptr) {
    if (std::string note = InfeasibilityNote(study); !note.empty()) {
      response.add_notes(std::move(note));
    }
  } else if (!study.confirmations(v1::Trial::SUCCEEDED).empty() ||
             !study.confirmations(v1::Trial::STOPPED).empty() ||
             !study.confirmations(v1::Trial::FAILED).empty()) {
    AddConfirmations(study, response);
  }
  locked.lock.unlock();
  AddEstimates(*locked.study, response);
  return response;
}

absl::StatusOr<v1::ConfirmTrialsResponse> Tuner::ConfirmTrials(
    const v1::ConfirmTrialsRequest& request) {
  ASSIGN_OR_RETURN(const StudyPtr study, registry_->Find(request.parent()));
  // A suggestion under way could otherwise take these trials' ids.
  const std::lock_guard turn(study->search_turn().mutex);
  const auto lock = study->Lock();
  ASSIGN_OR_RETURN(auto ids, FindEarlierCall(*study, request.request_id()));
  v1::ConfirmTrialsResponse response;
  if (!ids) {
    RETURN_IF_ERROR(CheckRequest(*study, request));
    ASSIGN_OR_RETURN(const Trials chosen, ChooseTrials(*study, request));
    const int repeats =
        request.repeats() > 0 ? request.repeats() : kDefaultRepeats;
    if (std::ssize(chosen) * repeats > kMaxReruns) {
      return absl::InvalidArgumentError(
          absl::StrCat("that makes ", std::ssize(chosen) * repeats,
                       " reruns; ask for at most ", kMaxReruns));
    }
    if (std::ssize(chosen) < request.top()) {
      response.add_warnings(absl::StrCat(
          "only ", CountOf(std::ssize(chosen), "trial"), " can be confirmed"));
    }
    Draft draft(*study);
    ids = QueueReruns(chosen, repeats, draft);
    BeginConfirming(draft);
    draft.KeepReceipt(request.request_id(), *ids);
    RETURN_IF_ERROR(Commit(study, draft));
  }
  *response.mutable_study() = study->View();
  for (const int64_t id : *ids) *response.add_trials() = study->View(id);
  return response;
}

absl::StatusOr<v1::ListConfirmationsResponse> Tuner::ListConfirmations(
    const v1::ListConfirmationsRequest& request) {
  ASSIGN_OR_RETURN(const Locked locked, LockStudy(request.parent()));
  return SummarizeConfirmations(*locked.study);
}

}  // namespace kriger::tuner
