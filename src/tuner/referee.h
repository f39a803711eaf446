#ifndef KRIGER_TUNER_REFEREE_H_
#define KRIGER_TUNER_REFEREE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kriger/internal/records.pb.h"
#include "kriger/v1/config.pb.h"
#include "kriger/v1/study.pb.h"
#include "tuner/savings.h"

namespace kriger::stopping {
class PlannedLength;
class StoppingRule;
struct RunningTrial;
}  // namespace kriger::stopping

namespace kriger::tuner {

// Turns a decision to stop a trial into one to let it continue.
void Spare(std::string reason, v1::StoppingDecision& decision);

// Keeps a study's stopping rule in step with its stored trials, so that it
// decides the same whether or not the server has restarted.
class Referee {
 public:
  explicit Referee(const v1::HyperparameterSpec& spec);
  ~Referee();

  bool has_rule() const { return rule_ != nullptr; }

  // Takes up a new revision of the config.
  void Reconfigure(const v1::HyperparameterSpec& spec);

  // Counts a trial in (+1) or out (-1). The record must stay where it is, and
  // as it is, until it has been counted out.
  void Count(const internal::TrialRecord& record, int direction);

  // May overturn a decision of the rule, or reword it.
  using Appeal = std::function<void(v1::StoppingDecision&)>;

  // Only if there is a rule. Gives a decision to stop the trial, and remembers
  // some of those to let it continue.
  std::optional<v1::StoppingDecision> Judge(
      const v1::Trial& trial, const stopping::RunningTrial& running,
      const Appeal& appeal);

  // Those remembered for a trial that has not ended.
  std::vector<v1::StoppingDecision> Decisions(int64_t id) const;

  std::optional<v1::Savings> Savings() const { return tally_.Savings(); }

 private:
  void RenewRule();
  void Teach();
  void Remember(int64_t id, v1::StoppingDecision decision);

  v1::HyperparameterSpec spec_;
  std::unique_ptr<stopping::StoppingRule> rule_;
  std::unique_ptr<stopping::PlannedLength> planned_length_;
  // By end order: the trials that have something to teach.
  std::map<int64_t, const internal::TrialRecord*> lessons_;
  int64_t taught_end_order_ = 0;
  std::map<int64_t, std::vector<v1::StoppingDecision>> decisions_;
  SavingsTally tally_;
};

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_REFEREE_H_
