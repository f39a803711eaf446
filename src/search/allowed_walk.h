#ifndef KRIGER_SEARCH_ALLOWED_WALK_H_
#define KRIGER_SEARCH_ALLOWED_WALK_H_

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "study/parameter_constraints.h"
#include "study/search_space.h"

namespace kriger::search {

// Goes through the points that the parameterConstraints allow, in the order of
// Advance (points.h). It rules out whole boxes of the others at a time, so a
// few allowed points among trillions take milliseconds.
class AllowedWalk {
 public:
  enum class End {
    kStopped,
    // It has passed the last point.
    kFinished,
    kOutOfWork,
  };

  // The work of a second or two.
  static constexpr int64_t kPatience = 10'000'000;

  // Walks over these parameters of a constrained space, and heeds the
  // constraints that name no others. They are in the order of parents_first(),
  // with their parents, and none of them is continuous.
  AllowedWalk(const SearchSpace& space, std::vector<int> parameters);

  // Visits each allowed point from `start` on, until `visit` returns false or
  // `work` boxes have been judged. Other parameters stay as they are in
  // `start`.
  End Run(const Point& start, int64_t work,
          const std::function<bool(const Point&)>& visit);

 private:
  using Constraint = ParameterConstraints::Constraint;

  // These return false to end the walk. With `resumes`, the earlier parameters
  // are as in the start, and so this one begins at the start's value.
  bool Descend(size_t depth, bool resumes);
  bool Split(size_t depth, int64_t first, int64_t last, bool resumes);
  // Whether the constraints that name parameter `depth` leave any hope.
  bool IsOpen(size_t depth);
  void Free(int index);

  const SearchSpace& space_;
  std::vector<int> parameters_;
  // By depth: the constraints that name it, and the depth of each one's last.
  std::vector<std::vector<std::pair<const Constraint*, size_t>>> naming_;

  // The box that is being judged.
  Point low_;
  Point high_;
  const Point* start_ = nullptr;
  const std::function<bool(const Point&)>* visit_ = nullptr;
  int64_t work_ = 0;
  int64_t visited_ = 0;
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_ALLOWED_WALK_H_
