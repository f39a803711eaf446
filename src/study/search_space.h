// The search space: its parameters, their conditions and its points.

#ifndef KRIGER_STUDY_SEARCH_SPACE_H_
#define KRIGER_STUDY_SEARCH_SPACE_H_

#include <limits>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "kriger/v1/config.pb.h"
#include "study/parameter.h"
#include "study/values.h"

namespace kriger {

// One coordinate for each parameter, in the config's order, or NaN where it is
// inactive. Points live in memory only; trials are stored by name and value.
using Point = std::vector<double>;
inline constexpr double kInactive = std::numeric_limits<double>::quiet_NaN();

class ParameterConstraints;

class SearchSpace {
 public:
  // `spec` is valid and normalized (study/validation.h).
  explicit SearchSpace(const v1::HyperparameterSpec& spec);

  const std::vector<Parameter>& parameters() const { return parameters_; }
  int dimensions() const { return static_cast<int>(parameters_.size()); }

  // The parameters' indices, with every parent before its children.
  const std::vector<int>& parents_first() const { return parents_first_; }

  // The index of the parameter that `index` depends on, or -1.
  int ParentOf(int index) const { return conditions_[index].parent; }

  // Whether parameter `index` exists at `point`, whose coordinate for the
  // parent must be settled: a valid value, or NaN.
  bool IsActive(int index, const Point& point) const;

  // After parents have changed, their children come and go. A new one is put at
  // the unit that `draw` gives.
  void SettleChildren(Point& point, absl::FunctionRef<double()> draw) const;

  // The valid point at `units`, one in [0, 1] for each parameter.
  Point FromUnits(const std::vector<double>& units) const;

  enum class Missing {
    kRefuse,
    // An absent parameter takes its default, or the middle of its range.
    kFill,
  };
  // The point that `params` names. Unknown names, inactive parameters and
  // values outside the space are INVALID_ARGUMENT.
  absl::StatusOr<Point> Encode(const ParamMap& params,
                               Missing missing = Missing::kRefuse) const;
  ParamMap Decode(const Point& point) const;

  // The place of a trial that was made in another space. Unknown names are
  // ignored. A number may lie beyond its bounds or between its steps, though it
  // suits the scale. A category that is not listed gets a position of its own
  // past the last. An absent parameter takes its default, or else is NaN
  // although it is active.
  Point EncodeLoosely(const ParamMap& params) const;

  // Whether there are parameterConstraints, and whether `point` meets them.
  bool is_constrained() const { return constraints_ != nullptr; }
  bool Allows(const Point& point) const { return Violation(point) == 0; }
  // 0 if it does, and otherwise larger the further it is from doing so.
  double Violation(const Point& point) const;
  // Null unless it is constrained.
  const ParameterConstraints* constraints() const { return constraints_.get(); }

  // How many different points there are, allowed or not; infinite with a
  // continuous parameter.
  double CountPoints() const;

 private:
  struct Condition {
    int parent = -1;
    std::vector<double> coordinates;
  };

  // The combinations of parameter `index` and everything below it.
  double CountBelow(int index) const;
  absl::Status CheckNames(const ParamMap& params) const;

  std::vector<Parameter> parameters_;
  std::vector<Condition> conditions_;
  std::vector<int> parents_first_;
  std::shared_ptr<const ParameterConstraints> constraints_;
};

}  // namespace kriger

#endif  // KRIGER_STUDY_SEARCH_SPACE_H_
