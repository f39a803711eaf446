// Finds a study's parameters and metrics in a table's header.

#ifndef KRIGER_STUDY_RESULTS_COLUMNS_H_
#define KRIGER_STUDY_RESULTS_COLUMNS_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "kriger/v1/config.pb.h"

namespace kriger::results {

// The name of a parameter or a metric, by the title of its column.
using Renames = std::map<std::string, std::string>;

// Columns count from 0.
struct Columns {
  // By name: the study's parameters, and the metrics that it asks for.
  std::map<std::string, size_t> params;
  std::map<std::string, size_t> metrics;
  // By their titles without any prefix: those that may hold further metrics.
  std::map<std::string, size_t> others;
  std::optional<size_t> state;
  std::optional<size_t> duration;
  // These mark rows of Kriger's own tables that are no results.
  std::optional<size_t> discarded;
  std::optional<size_t> confirms;
  // Two columns have the same claim to a name, or a rename fits none.
  absl::Status status;
};

// A title may differ from the name in letter case and separators, and have a
// prefix of Optuna, Ray Tune, MLflow or scikit-learn, such as "params_".
Columns FindColumns(const std::vector<std::string>& titles,
                    const v1::HyperparameterSpec& spec, const Renames& renames);

}  // namespace kriger::results

#endif  // KRIGER_STUDY_RESULTS_COLUMNS_H_
