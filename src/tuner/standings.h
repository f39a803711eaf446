#ifndef KRIGER_TUNER_STANDINGS_H_
#define KRIGER_TUNER_STANDINGS_H_

#include <cstdint>
#include <map>
#include <vector>

#include "kriger/v1/study.pb.h"
#include "study/criteria.h"

namespace kriger::tuner {

// The best of the trials that have been offered: one, or with several
// objectives the Pareto set. Those with a final value go before any other.
class Standings {
 public:
  // The trial must stay where it is, and as it is, while it leads.
  void Offer(const Criteria& criteria, const v1::Trial& trial);
  void Clear() { *this = Standings(); }

  bool Leads(int64_t id) const { return leaders_.contains(id); }
  // The leader that is best in the first objective; null if there is none.
  const v1::Trial* best() const { return best_; }
  // The best in the first objective first.
  std::vector<const v1::Trial*> Leaders(const Criteria& criteria) const;

 private:
  struct Leader {
    const v1::Trial* trial = nullptr;
    std::vector<double> scores;
  };

  std::map<int64_t, Leader> leaders_;
  const v1::Trial* best_ = nullptr;
};

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_STANDINGS_H_
