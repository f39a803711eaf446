// Proposes the candidates that the acquisition function then scores.

#ifndef KRIGER_SEARCH_MOVES_H_
#define KRIGER_SEARCH_MOVES_H_

#include <utility>
#include <vector>

#include "search/encoding.h"
#include "search/random.h"

namespace kriger::search {

struct Candidate {
  // Also for inactive parameters, in case a move activates them.
  Units units;
  // The trial in whose trust region it stays.
  const Units* anchor = nullptr;
};

class Moves {
 public:
  // Numbers stay within `trust_radius` of the anchor's.
  Moves(const Encoding& encoding, double trust_radius, Random& random)
      : encoding_(encoding), trust_radius_(trust_radius), random_(random) {}

  // The units that parameter `index` may take.
  std::pair<double, double> Range(int index, const Units& anchor) const;

  // Puts `candidate` at `anchor`, or anywhere in its trust region.
  void StartAt(const Units& anchor, Candidate& candidate);
  void StartNear(const Units& anchor, Candidate& candidate);

  // Moves up to `most` of the parameters by about `scale`. A discrete one moves
  // by at least one value.
  void Perturb(double scale, size_t most, Candidate& candidate);

  // Other units for discrete parameter `index`: all its values if they are few,
  // else near and far numbers, or some of the categories.
  std::vector<double> Alternatives(int index, const Candidate& candidate);

 private:
  double Moved(int index, double unit, double scale);

  const Encoding& encoding_;
  double trust_radius_;
  Random& random_;
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_MOVES_H_
