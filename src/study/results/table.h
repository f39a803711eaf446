// Reads past results from CSV, as spreadsheets and other tuners save it.

#ifndef KRIGER_STUDY_RESULTS_TABLE_H_
#define KRIGER_STUDY_RESULTS_TABLE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "kriger/v1/study.pb.h"
#include "study/results/columns.h"
#include "study/values.h"

namespace kriger::results {

inline constexpr int64_t kMaxTableBytes = int64_t{16} << 20;

struct Result {
  int line = 0;
  ParamMap params;
  // SUCCEEDED or STOPPED, and then with a finite first objective; or FAILED.
  v1::Trial::State state = v1::Trial::SUCCEEDED;
  v1::Measurement measurement;
  std::optional<double> seconds;
};

struct Table {
  // Not empty.
  std::vector<Result> results;
  // Each as "NAME: ...".
  std::vector<std::string> warnings;
};

enum class Fit {
  // Each row is a point of the space, with all that the study asks of a trial.
  kExact,
  // A row may come from another space, and have the first objective alone.
  kLoose,
};

// `name` is the file's. INVALID_ARGUMENT has a line "NAME:LINE: cause; mend"
// for each of the first few faults.
absl::StatusOr<Table> ReadTable(absl::string_view bytes,
                                const std::string& name,
                                const v1::HyperparameterSpec& spec, Fit fit,
                                const Renames& renames = {});

}  // namespace kriger::results

#endif  // KRIGER_STUDY_RESULTS_TABLE_H_
