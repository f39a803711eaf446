// Finds the named numbers in a line of text.

#ifndef KRIGER_SUPERVISOR_METRICS_LOG_FIELDS_H_
#define KRIGER_SUPERVISOR_METRICS_LOG_FIELDS_H_

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace kriger::supervisor {

struct Field {
  std::string name;
  double value = 0;
  // Other names that a user may mean it by, such as `l2` for `valid_0-l2`.
  std::vector<std::string> aliases;
};

// Reads `name=value` and `name: value`, where either may be quoted. That covers
// JSON, Python's dictionaries with their nan and tensor(...), and most training
// libraries. A `wanted` name is found even if it has spaces or punctuation.
std::vector<Field> ScanFields(absl::string_view line,
                              const std::set<std::string>& wanted);

// Reads a cell such as "| test loss  4.96 |", which has only spaces between the
// name and its value. The name's letter case, and whether its words are joined
// by _, - or spaces, do not matter.
std::optional<double> ScanCell(absl::string_view line, const std::string& name);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_METRICS_LOG_FIELDS_H_
