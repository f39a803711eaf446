#include "tuner/referee.h"

#include <utility>

#include "stopping/planned_length.h"
#include "stopping/stopping_rule.h"
#include "study/life_cycle.h"
#include "study/objective.h"

namespace kriger::tuner {
namespace {

using Fate = stopping::EndedTrial::Fate;

// A trial that crashed or was cancelled says nothing of where curves lead, and
// a result from elsewhere has no curve.
std::optional<Fate> FateOf(const TrialRecord& record) {
  const v1::Trial& trial = record.trial();
  if (!record.has_sketch() || trial.origin() == v1::Trial::ADDED) {
    return std::nullopt;
  }
  if (trial.state() == v1::Trial::SUCCEEDED) return Fate::kFinished;
  if (HasFinalValue(trial)) return Fate::kLevelledOff;
  if (trial.state() == v1::Trial::STOPPED) return Fate::kCutShort;
  if (trial.has_early_stop()) return Fate::kDiverged;
  return std::nullopt;
}

}  // namespace

void Spare(std::string reason, v1::StoppingDecision& decision) {
  decision.set_outcome(v1::StoppingDecision::CONTINUE);
  decision.set_reason(std::move(reason));
  decision.clear_forecast();
}

Referee::Referee(const v1::HyperparameterSpec& spec) : spec_(spec) {
  RenewRule();
}

Referee::~Referee() = default;

void Referee::Reconfigure(const v1::HyperparameterSpec& spec) {
  spec_ = spec;
  RenewRule();
}

void Referee::RenewRule() {
  rule_ = stopping::MakeStoppingRule(spec_);
  planned_length_ = std::make_unique<stopping::PlannedLength>();
  taught_end_order_ = 0;
}

void Referee::Count(const TrialRecord& record, int direction) {
  if (!has_rule() || !HasEnded(record.trial())) return;
  decisions_.erase(record.trial().id());
  // Reruns of the best would make the field look stronger than it is.
  if (record.trial().origin() == v1::Trial::CONFIRMATION) return;
  tally_.Count(record, direction);
  if (direction > 0) {
    if (FateOf(record)) lessons_[record.end_order()] = &record;
  } else if (lessons_.erase(record.end_order()) > 0 &&
             record.end_order() <= taught_end_order_) {
    // A rule cannot unlearn.
    RenewRule();
  }
}

void Referee::Teach() {
  for (auto next = lessons_.upper_bound(taught_end_order_);
       next != lessons_.end(); ++next) {
    const TrialRecord& record = *next->second;
    stopping::Sketch sketch = stopping::FromProto(record.sketch());
    if (FateOf(record) == Fate::kFinished && !sketch.empty()) {
      planned_length_->AddFinished(record.trial().params(),
                                   sketch.back().place);
    }
    rule_->Learn({.id = record.trial().id(),
                  .fate = *FateOf(record),
                  .score = Objective(spec_).Score(record.trial().objective()),
                  .sketch = std::move(sketch),
                  .is_often_revised = record.sketch().is_often_revised()});
    taught_end_order_ = next->first;
  }
}

std::optional<v1::StoppingDecision> Referee::Judge(
    const v1::Trial& trial, const stopping::RunningTrial& running,
    const Appeal& appeal) {
  Teach();
  std::optional<v1::StoppingDecision> decision = rule_->Judge(running);
  if (!decision) return std::nullopt;
  if (decision->outcome() == v1::StoppingDecision::HOPELESS) {
    if (std::optional<std::string> reason = planned_length_->ReasonToSpare(
            trial.params(), stopping::EndOf(running.curve))) {
      Spare(*std::move(reason), *decision);
    }
  }
  appeal(*decision);
  if (decision->outcome() != v1::StoppingDecision::CONTINUE) return decision;
  Remember(trial.id(), *std::move(decision));
  return std::nullopt;
}

// Keeps the latest, and before it one for each doubling of the step.
void Referee::Remember(int64_t id, v1::StoppingDecision decision) {
  std::vector<v1::StoppingDecision>& kept = decisions_[id];
  // A new attempt may have started afresh.
  while (!kept.empty() && kept.back().step() >= decision.step()) {
    kept.pop_back();
  }
  if (kept.size() >= 2 && kept.back().step() / 2 < kept.end()[-2].step()) {
    kept.pop_back();
  }
  kept.push_back(std::move(decision));
}

std::vector<v1::StoppingDecision> Referee::Decisions(int64_t id) const {
  const auto found = decisions_.find(id);
  if (found == decisions_.end()) return {};
  return found->second;
}

}  // namespace kriger::tuner
