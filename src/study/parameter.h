// One parameter in numbers: what values it has and how far apart they lie.

#ifndef KRIGER_STUDY_PARAMETER_H_
#define KRIGER_STUDY_PARAMETER_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "kriger/v1/config.pb.h"

namespace kriger {

// A parameter's coordinate is a number's own value, or a category's position
// (false is 0, true 1).
class Parameter {
 public:
  enum class Kind {
    kContinuous,   // DOUBLE without a step.
    kOrdinal,      // INTEGER, DISCRETE, and DOUBLE with a step.
    kCategorical,  // CATEGORICAL and BOOLEAN.
  };

  // `spec` is valid and normalized (study/validation.h).
  explicit Parameter(v1::ParameterSpec spec);

  const v1::ParameterSpec& spec() const { return spec_; }
  const std::string& name() const { return spec_.parameter_name(); }
  Kind kind() const { return kind_; }

  // How many values there are; 0 when continuous. A constant has 1, and is
  // never kContinuous.
  int64_t size() const { return size_; }

  // The coordinate of the index-th value, ascending, and the index of the value
  // nearest to a coordinate. Not for kContinuous.
  double At(int64_t index) const;
  int64_t IndexOf(double coordinate) const;

  // A coordinate's place in [0, 1] on the parameter's scale. Each of finitely
  // many values has a cell there, the first and last a whole one too.
  double ToUnit(double coordinate) const;
  // The valid coordinate at `unit`, which is clamped to [0, 1].
  double FromUnit(double unit) const;

  // The coordinate of `value`, converting text and number types. A value that
  // the parameter cannot take is INVALID_ARGUMENT, saying which it can.
  absl::StatusOr<double> Encode(const v1::ParameterValue& value) const;
  v1::ParameterValue Decode(double coordinate) const;

  // The coordinate of `defaultValue`, if there is one.
  std::optional<double> DefaultCoordinate() const;

 private:
  bool IsListed() const { return spec_.type() == v1::ParameterSpec::DISCRETE; }
  // Whether values are evenly spaced in [0, 1], whatever their size.
  bool IsPositional() const;
  // To and from the axis on which the scale is linear.
  double Warp(double value) const;
  double Unwarp(double warped) const;
  absl::StatusOr<double> EncodeNumber(const v1::ParameterValue& value) const;
  absl::StatusOr<double> EncodeCategory(const v1::ParameterValue& value) const;

  v1::ParameterSpec spec_;
  Kind kind_ = Kind::kContinuous;
  int64_t size_ = 0;
  bool whole_ = false;
  double low_ = 0;
  double high_ = 0;
  double step_ = 1;
  // A power of ten that makes the bounds and the step whole, or 0.
  double decimal_scale_ = 0;
  // The warped axis's ends, which map to 0 and 1.
  double axis_start_ = 0;
  double axis_end_ = 1;
};

}  // namespace kriger

#endif  // KRIGER_STUDY_PARAMETER_H_
