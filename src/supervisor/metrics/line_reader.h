#ifndef KRIGER_SUPERVISOR_METRICS_LINE_READER_H_
#define KRIGER_SUPERVISOR_METRICS_LINE_READER_H_

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "kriger/internal/attempt.pb.h"
#include "re2/re2.h"
#include "supervisor/metrics/log_fields.h"

namespace kriger::supervisor {

// Decides which metrics a line holds, and under which names.
class LineReader {
 public:
  // An error names a pattern that cannot be used.
  static absl::StatusOr<LineReader> Make(const internal::Launch& launch);

  std::map<std::string, double> Read(absl::string_view line);

 private:
  LineReader() = default;

  void NoteCandidates(const Field& field);
  const std::string& NameOf(const Field& field) const;

  std::set<std::string> wanted_;
  std::map<std::string, std::unique_ptr<RE2>> patterns_;
  // For each wanted name, the printed names that may mean it, as they first
  // appeared. The name itself wins, or else the last: validation follows
  // training.
  std::map<std::string, std::vector<std::string>> candidates_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_METRICS_LINE_READER_H_
