#include "study/parameter.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/numbers.h"
#include "base/text.h"
#include "study/values.h"

namespace kriger {
namespace {

using Spec = v1::ParameterSpec;

// How far from a step's multiple a typed value may lie, in steps.
constexpr double kStepTolerance = 1e-9;

// The least power of ten that makes both numbers whole, or 0. Counting in such
// units gives 0.3 where 0.1 + 2 * 0.1 would give 0.30000000000000004.
double DecimalScale(double low, double step, double high) {
  double scale = 1;
  for (int digits = 0; digits <= 22; ++digits, scale *= 10) {
    if (std::max(std::abs(low), std::abs(high)) * scale > kMaxExactInteger) {
      break;
    }
    if (std::round(low * scale) / scale == low &&
        std::round(step * scale) / scale == step) {
      return scale;
    }
  }
  return 0;
}

absl::Status Refuse(const Spec& spec, const v1::ParameterValue& value,
                    absl::string_view allowed) {
  return absl::InvalidArgumentError(absl::StrCat(
      spec.parameter_name(), " cannot be '", Abbreviate(ValueText(value), 80),
      "': it takes ", Abbreviate(allowed, 300)));
}

}  // namespace

Parameter::Parameter(v1::ParameterSpec spec) : spec_(std::move(spec)) {
  if (spec_.type() == Spec::CATEGORICAL || spec_.type() == Spec::BOOLEAN) {
    kind_ = Kind::kCategorical;
    size_ = spec_.type() == Spec::BOOLEAN ? 2 : spec_.categorical_values_size();
    high_ = static_cast<double>(size_ - 1);
    return;
  }
  if (IsListed()) {
    const auto& values = spec_.discrete_values();
    size_ = values.size();
    whole_ = std::all_of(values.begin(), values.end(), IsWhole);
    low_ = *values.begin();
    high_ = *values.rbegin();
  } else {
    whole_ = spec_.type() == Spec::INTEGER;
    low_ = spec_.min_value();
    high_ = spec_.max_value();
    if (whole_ || spec_.has_step() || low_ == high_) {
      step_ = spec_.has_step() ? spec_.step() : 1;
      size_ = 1 + static_cast<int64_t>((high_ - low_) / step_ +
                                       (whole_ ? 0 : kStepTolerance));
      decimal_scale_ = DecimalScale(low_, step_, high_);
      high_ = At(size_ - 1);
    }
  }
  if (size_ > 0) kind_ = Kind::kOrdinal;
  if (IsPositional()) return;
  axis_start_ = Warp(low_);
  axis_end_ = Warp(high_);
  if (size_ > 1) {
    axis_start_ -= (Warp(At(1)) - axis_start_) / 2;
    axis_end_ += (axis_end_ - Warp(At(size_ - 2))) / 2;
  }
}

bool Parameter::IsPositional() const {
  return kind_ == Kind::kCategorical || size_ == 1 ||
         (IsListed() && spec_.scale_type() == Spec::NONE);
}

double Parameter::Warp(double value) const {
  switch (spec_.scale_type()) {
    case Spec::UNIT_LOG_SCALE:
      return std::log(value);
    case Spec::UNIT_REVERSE_LOG_SCALE:
      // The log scale, mirrored within the range.
      return -std::log(low_ + (high_ - value));
    default:
      return value;
  }
}

double Parameter::Unwarp(double warped) const {
  switch (spec_.scale_type()) {
    case Spec::UNIT_LOG_SCALE:
      return std::exp(warped);
    case Spec::UNIT_REVERSE_LOG_SCALE:
      return high_ - (std::exp(-warped) - low_);
    default:
      return warped;
  }
}

double Parameter::At(int64_t index) const {
  if (IsListed()) return spec_.discrete_values(static_cast<int>(index));
  const auto steps = static_cast<double>(index);
  if (decimal_scale_ == 0) return std::min(low_ + steps * step_, high_);
  const double units = std::round(low_ * decimal_scale_) +
                       steps * std::round(step_ * decimal_scale_);
  return std::min(units / decimal_scale_, high_);
}

int64_t Parameter::IndexOf(double coordinate) const {
  coordinate = std::clamp(coordinate, low_, high_);
  if (!IsListed()) {
    return std::min<int64_t>(std::llround((coordinate - low_) / step_),
                             size_ - 1);
  }
  const auto& values = spec_.discrete_values();
  const int64_t above =
      std::lower_bound(values.begin(), values.end(), coordinate) -
      values.begin();
  const bool below_is_nearer =
      above > 0 && coordinate - At(above - 1) < At(above) - coordinate;
  return below_is_nearer ? above - 1 : above;
}

double Parameter::ToUnit(double coordinate) const {
  if (IsPositional()) {
    return (static_cast<double>(IndexOf(coordinate)) + 0.5) /
           static_cast<double>(size_);
  }
  return (Warp(coordinate) - axis_start_) / (axis_end_ - axis_start_);
}

double Parameter::FromUnit(double unit) const {
  if (!(unit > 0)) return low_;
  if (unit >= 1) return high_;
  if (IsPositional()) {
    return At(std::min(static_cast<int64_t>(unit * static_cast<double>(size_)),
                       size_ - 1));
  }
  const double warped = std::lerp(axis_start_, axis_end_, unit);
  const double value = std::clamp(Unwarp(warped), low_, high_);
  if (kind_ == Kind::kContinuous) return value;
  // The nearest value on the scale is one of the two around `value`.
  const int64_t index = IndexOf(value);
  const double one = At(index);
  const double other =
      At(std::clamp<int64_t>(index + (one < value ? 1 : -1), 0, size_ - 1));
  return std::abs(Warp(other) - warped) < std::abs(Warp(one) - warped) ? other
                                                                       : one;
}

absl::StatusOr<double> Parameter::Encode(
    const v1::ParameterValue& value) const {
  return kind_ == Kind::kCategorical ? EncodeCategory(value)
                                     : EncodeNumber(value);
}

absl::StatusOr<double> Parameter::EncodeCategory(
    const v1::ParameterValue& value) const {
  if (spec_.type() == Spec::BOOLEAN) {
    if (const auto truth = AsBoolean(value)) return *truth ? 1.0 : 0.0;
    return Refuse(spec_, value, "true or false");
  }
  const auto& categories = spec_.categorical_values();
  auto found =
      std::find(categories.begin(), categories.end(), ValueText(value));
  if (found == categories.end() && !value.has_string_value()) {
    // A typed value has lost its spelling: 1.10 arrives as 1.1, True as true.
    found = std::find_if(
        categories.begin(), categories.end(), [&](const std::string& category) {
          const v1::ParameterValue text = ToProto(Value(category));
          if (value.has_bool_value()) {
            return AsBoolean(text) == value.bool_value();
          }
          return AsNumber(value) && AsNumber(text) == AsNumber(value);
        });
  }
  if (found == categories.end()) {
    return Refuse(spec_, value,
                  absl::StrCat("one of ", absl::StrJoin(categories, ", ")));
  }
  return static_cast<double>(found - categories.begin());
}

absl::StatusOr<double> Parameter::EncodeNumber(
    const v1::ParameterValue& value) const {
  if (const auto number = AsNumber(value); number && std::isfinite(*number)) {
    if (kind_ == Kind::kContinuous) {
      if (low_ <= *number && *number <= high_) return *number;
    } else {
      const double nearest = At(IndexOf(*number));
      const bool stepped = !whole_ && spec_.has_step();
      if (std::abs(nearest - *number) <=
          (stepped ? kStepTolerance * step_ : 0)) {
        return nearest;
      }
    }
  }
  if (IsListed()) {
    const auto append = [](std::string* out, double listed) {
      *out += FormatNumber(listed);
    };
    return Refuse(
        spec_, value,
        "one of " + absl::StrJoin(spec_.discrete_values(), ", ", append));
  }
  return Refuse(
      spec_, value,
      absl::StrCat(
          whole_ ? "a whole number" : "a number", " from ", FormatNumber(low_),
          " to ", FormatNumber(high_),
          spec_.has_step() ? " in steps of " + FormatNumber(step_) : ""));
}

v1::ParameterValue Parameter::Decode(double coordinate) const {
  v1::ParameterValue value;
  if (spec_.type() == Spec::BOOLEAN) {
    value.set_bool_value(coordinate != 0);
  } else if (spec_.type() == Spec::CATEGORICAL) {
    value.set_string_value(
        spec_.categorical_values(static_cast<int>(coordinate)));
  } else if (whole_) {
    value.set_int_value(std::llround(coordinate));
  } else {
    value.set_double_value(coordinate);
  }
  return value;
}

std::optional<double> Parameter::DefaultCoordinate() const {
  if (!spec_.has_default_value()) return std::nullopt;
  const absl::StatusOr<double> coordinate = Encode(spec_.default_value());
  return coordinate.ok() ? std::optional(*coordinate) : std::nullopt;
}

}  // namespace kriger
