#ifndef KRIGER_SEARCH_LEVELS_H_
#define KRIGER_SEARCH_LEVELS_H_

#include <cstdint>
#include <vector>

#include "study/parameter.h"

namespace kriger::search {

// The values of a discrete parameter, numbered from 0, and their places in
// [0, 1]. A search converts between the two thousands of times for each trial,
// so a parameter with few values gets a table.
class Levels {
 public:
  // `parameter` must outlive it.
  explicit Levels(const Parameter& parameter);

  int64_t NearestTo(double unit) const;
  // A level out of range stands for the nearer end.
  double UnitOf(int64_t level) const;

 private:
  const Parameter& parameter_;
  std::vector<double> units_;
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_LEVELS_H_
