// Draws points that the parameterConstraints allow.

#ifndef KRIGER_SEARCH_ALLOWED_SAMPLER_H_
#define KRIGER_SEARCH_ALLOWED_SAMPLER_H_

#include <optional>
#include <vector>

#include "search/history.h"
#include "search/random.h"
#include "study/allowed_points.h"
#include "study/parameter_constraints.h"
#include "study/search_space.h"

namespace kriger::search {

// Also serves a space without constraints. What it keeps between calls depends
// on the space alone, which must outlive it.
class AllowedSampler {
 public:
  explicit AllowedSampler(const SearchSpace& space) : space_(space) {}

  // An allowed point that is not in `history`, as uniform as can be had on each
  // parameter's scale. There is none only if the allowed ones are used up.
  std::optional<Point> Untried(const History& history, Random& random);

  // `point` if it is allowed, or else one that is like it and keeps as many of
  // its `defaultValue`s as can be found.
  std::optional<Point> Nearest(const Point& point, Random& random) const;

  // Quicker and rougher. At times it ends right at the edge of what is allowed.
  std::optional<Point> Near(const Point& point, Random& random) const;

 private:
  // Parameters that constraints tie together. Groups are drawn independently.
  struct Group {
    std::vector<int> parameters;
    std::vector<const ParameterConstraints::Constraint*> constraints;
    // Whether blind draws meet the constraints often enough.
    bool is_common = false;
    // If not: every allowed combination, if they can be listed, and the running
    // sum of their chances.
    std::vector<Point> listed;
    std::vector<double> chances;
  };

  void FormGroups();
  void Survey(Group& group) const;
  void List(Group& group) const;
  // Redraws the group's parameters up to `draws` times, until they are allowed.
  bool Redraw(const Group& group, int draws, Random& random,
              Point& point) const;
  std::optional<Point> Draw(Random& random);
  // For when all else fails: a point around the one that validation found.
  std::optional<Point> AroundWitness(Random& random);
  std::optional<Point> WalkToUntried(const History& history, Point start) const;

  const SearchSpace& space_;
  std::optional<std::vector<Group>> groups_;
  std::optional<Witness> witness_;
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_ALLOWED_SAMPLER_H_
