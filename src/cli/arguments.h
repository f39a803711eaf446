// A parsed command line, and readers for the values in it.

#ifndef KRIGER_CLI_ARGUMENTS_H_
#define KRIGER_CLI_ARGUMENTS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "kriger/value.h"

namespace kriger::cli {

// What was given for each operand and flag, by the name that the help shows:
// "STUDY", "--max-trials". Errors are INVALID_ARGUMENT, and name it too.
class Arguments {
 public:
  // The words after "--".
  static constexpr char kCommand[] = "COMMAND";

  void Set(const std::string& name, std::vector<std::string> values);

  bool Has(const std::string& name) const { return values_.contains(name); }
  std::vector<std::string> All(const std::string& name) const;
  // Empty when it was not given.
  std::string Text(const std::string& name) const;

  // Decimal integers from `least` to `most`.
  absl::StatusOr<std::vector<int64_t>> Integers(const std::string& name,
                                                int64_t least,
                                                int64_t most = INT64_MAX) const;
  absl::StatusOr<std::optional<int64_t>> Integer(
      const std::string& name, int64_t least, int64_t most = INT64_MAX) const;

  // A positive length of time, as configs spell it.
  absl::StatusOr<absl::Duration> Duration(const std::string& name,
                                          absl::Duration otherwise) const;

  // The NAME=VALUE operands, as text or as numbers.
  absl::StatusOr<std::map<std::string, std::string>> Assignments() const;
  absl::StatusOr<Metrics> Numbers() const;

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

}  // namespace kriger::cli

#endif  // KRIGER_CLI_ARGUMENTS_H_
