// The values that pass between Kriger and a C++ program.

#ifndef KRIGER_VALUE_H_
#define KRIGER_VALUE_H_

#include <cstdint>
#include <map>
#include <string>
#include <variant>

namespace kriger {

// A parameter's value: BOOLEAN, INTEGER, DOUBLE or CATEGORICAL. A DISCRETE
// parameter gives integers when all its values are whole, doubles otherwise.
using Value = std::variant<bool, int64_t, double, std::string>;

// A trial's parameters by name. Inactive conditional parameters are absent.
using Params = std::map<std::string, Value>;

// Measured values by name.
using Metrics = std::map<std::string, double>;

}  // namespace kriger

#endif  // KRIGER_VALUE_H_
