// How the model sees a search space.
//
//   point     a valid coordinate for each parameter, or NaN (search_space.h)
//   units     any place in [0, 1] for each parameter; it stands for the nearest
//             valid point
//   features  that point as a row of the model's inputs
//
// Units have features only as valid points, so the model is never asked about
// 2.5 layers. Constants have none. A trial from before an edit of the space, or
// from another study, may lie outside it (SearchSpace::EncodeLoosely).

#ifndef KRIGER_SEARCH_ENCODING_H_
#define KRIGER_SEARCH_ENCODING_H_

#include <span>
#include <vector>

#include "gp/hyperparameters.h"
#include "search/levels.h"
#include "study/search_space.h"

namespace kriger::search {

using Units = std::vector<double>;

// Not thread-safe. `space` must outlive it.
class Encoding {
 public:
  explicit Encoding(const SearchSpace& space);

  const SearchSpace& space() const { return space_; }
  const gp::Layout& layout() const { return layout_; }

  // The indices of the parameters that are not constants.
  const std::vector<int>& varying() const { return varying_; }

  enum class Place {
    kInside,
    // Beyond a bound, off a step, or in a category that is no longer listed.
    kOutside,
    // It lacks a parameter, or has another value of a constant. So its features
    // do not tell all that decided its result.
    kUnclear,
  };
  Place PlaceOf(const Point& point) const;
  // Whether it is inside, and allowed.
  bool CanSuggest(const Point& point) const {
    return PlaceOf(point) == Place::kInside && space_.Allows(point);
  }

  // Inactive parameters stay NaN. A number beyond a bound is moved to it, and a
  // category that is not listed becomes NaN.
  Units ToUnits(const Point& point) const;
  Point ToPoint(std::span<const double> units) const;

  // Of parameter `index`, which is not continuous.
  const Levels& levels(int index) const { return levels_[index]; }

  void AppendFeatures(std::span<const double> units,
                      std::vector<double>& features) const;

  // The same for a trial's point, wherever it lies. Numbers beyond their bounds
  // have features beyond [0, 1].
  Place AppendFeaturesOf(const Point& point,
                         std::vector<double>& features) const;

  // For continuous parameter `index`, active at `features`: turns a gradient by
  // the features into the derivative by its unit.
  double Derivative(int index, std::span<const double> features,
                    std::span<const double> gradient) const;

  // The first column of parameter `index`, which is not a constant.
  int ColumnOf(int index) const { return columns_[index]; }

  // The lengthscale of numeric parameter `index`.
  double Lengthscale(int index, const gp::Kernel& kernel) const {
    return kernel.lengthscales[columns_[index]];
  }

  // Between two rows of features, where a mismatch counts 1. Gives up as soon
  // as it passes `enough`.
  double SquaredDistance(const double* one, const double* other,
                         double enough) const;

  // From `features` to the nearest of `rows`, or `limit` if that is less.
  double Clearance(std::span<const double> features,
                   std::span<const double> rows, double limit) const;

 private:
  void AddColumns(int index, int count);
  void SetNumber(int index, double unit, std::span<double> row) const;

  const SearchSpace& space_;
  gp::Layout layout_;
  std::vector<int> varying_;
  std::vector<Levels> levels_;
  // Whether each parameter has a condition, or is part of one.
  std::vector<char> in_condition_;
  // Each parameter's first column, or -1.
  std::vector<int> columns_;
  // The coordinates that conditions are checked against.
  mutable Point parents_;
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_ENCODING_H_
