#include "search/allowed_walk.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "search/intervals.h"

namespace kriger::search {

AllowedWalk::AllowedWalk(const SearchSpace& space, std::vector<int> parameters)
    : space_(space),
      parameters_(std::move(parameters)),
      naming_(parameters_.size()) {
  for (const Constraint& constraint : space.constraints()->all()) {
    std::vector<size_t> depths;
    for (size_t depth = 0; depth < parameters_.size(); ++depth) {
      if (std::ranges::count(constraint.parameters, parameters_[depth]) > 0) {
        depths.push_back(depth);
      }
    }
    if (depths.size() < constraint.parameters.size()) continue;
    for (const size_t depth : depths) {
      naming_[depth].emplace_back(&constraint, depths.back());
    }
  }
}

AllowedWalk::End AllowedWalk::Run(
    const Point& start, int64_t work,
    const std::function<bool(const Point&)>& visit) {
  low_ = high_ = start;
  for (const int index : parameters_) Free(index);
  start_ = &start;
  visit_ = &visit;
  work_ = work;
  if (Descend(0, /*resumes=*/true)) return End::kFinished;
  return work_ < 0 ? End::kOutOfWork : End::kStopped;
}

bool AllowedWalk::Descend(size_t depth, bool resumes) {
  if (depth == parameters_.size()) {
    ++visited_;
    return (*visit_)(low_);
  }
  const int index = parameters_[depth];
  const Parameter& parameter = space_.parameters()[index];
  bool goes_on = true;
  if (!space_.IsActive(index, low_)) {
    low_[index] = high_[index] = NAN;
    goes_on = !IsOpen(depth) || Descend(depth + 1, resumes);
  } else if (const int64_t first =
                 resumes ? parameter.IndexOf((*start_)[index]) : 0;
             !naming_[depth].empty()) {
    goes_on = Split(depth, first, parameter.size() - 1, resumes);
  } else {
    for (int64_t level = first; level < parameter.size() && goes_on; ++level) {
      const bool is_partial = resumes && level == first;
      const int64_t before = visited_;
      low_[index] = high_[index] = parameter.At(level);
      goes_on = Descend(depth + 1, is_partial);
      // No constraint names it, so a dead end is one for all its values.
      if (visited_ == before && !is_partial) break;
    }
  }
  Free(index);
  return goes_on;
}

bool AllowedWalk::Split(size_t depth, int64_t first, int64_t last,
                        bool resumes) {
  if (--work_ < 0) return false;
  const int index = parameters_[depth];
  low_[index] = space_.parameters()[index].At(first);
  high_[index] = space_.parameters()[index].At(last);
  if (!IsOpen(depth)) return true;
  if (first == last) return Descend(depth + 1, resumes);
  const int64_t middle = first + (last - first) / 2;
  return Split(depth, first, middle, resumes) &&
         Split(depth, middle + 1, last, /*resumes=*/false);
}

bool AllowedWalk::IsOpen(size_t depth) {
  const int index = parameters_[depth];
  const bool is_settled = !(low_[index] < high_[index]);
  return std::ranges::all_of(naming_[depth], [&](const auto& named) {
    const constraints::Term& condition = named.first->condition;
    return is_settled && named.second == depth
               ? constraints::Violation(condition, low_) == 0
               : MayHold(condition, low_, high_);
  });
}

void AllowedWalk::Free(int index) {
  const Parameter& parameter = space_.parameters()[index];
  const bool is_conditional = space_.ParentOf(index) >= 0;
  low_[index] = is_conditional ? NAN : parameter.FromUnit(0);
  high_[index] = is_conditional ? NAN : parameter.FromUnit(1);
}

}  // namespace kriger::search
