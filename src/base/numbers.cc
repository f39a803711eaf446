#include "base/numbers.h"

#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/numbers.h"

namespace kriger {
namespace {

std::string Format(double value, std::chars_format format) {
  if (std::isnan(value)) return "nan";
  if (value == 0) return "0";
  // The longest fixed form of a double has some 330 characters.
  std::array<char, 400> buffer;
  const auto result = std::to_chars(
      buffer.data(), buffer.data() + buffer.size(), value, format);
  return {buffer.data(), result.ptr};
}

}  // namespace

bool IsWhole(double value) {
  return std::abs(value) <= kMaxExactInteger && value == std::floor(value);
}

std::string FormatNumber(double value) {
  // Python's thresholds, so that a script prints what it was given.
  const bool fixed = std::abs(value) >= 1e-4 && std::abs(value) < 1e16;
  return Format(
      value, fixed ? std::chars_format::fixed : std::chars_format::scientific);
}

std::string FormatFixed(double value) {
  return Format(value, std::chars_format::fixed);
}

std::optional<double> ParseNumber(absl::string_view text) {
  // Abseil would also read hexadecimal, and "nan(...)".
  if (text.find_first_of("xX(") != absl::string_view::npos) return std::nullopt;
  double value = 0;
  if (!absl::SimpleAtod(text, &value)) return std::nullopt;
  return value;
}

}  // namespace kriger
