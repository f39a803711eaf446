// Numbers to and from text, exactly and whatever the locale.

#ifndef KRIGER_BASE_NUMBERS_H_
#define KRIGER_BASE_NUMBERS_H_

#include <limits>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace kriger {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// 2^53: up to here a double holds every integer.
inline constexpr double kMaxExactInteger = 9007199254740992.0;

// Whether `value` is an integer within kMaxExactInteger of zero.
bool IsWhole(double value);

// The shortest text that reads back as `value`: 64, 0.001, 1e-05, nan, -inf.
std::string FormatNumber(double value);

// As FormatNumber, but never with an exponent.
std::string FormatFixed(double value);

// Reads all of `text` as a decimal number, or as nan, inf or infinity in any
// letter case. A sign and surrounding spaces are allowed.
std::optional<double> ParseNumber(absl::string_view text);

}  // namespace kriger

#endif  // KRIGER_BASE_NUMBERS_H_
