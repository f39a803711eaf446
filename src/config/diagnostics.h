// Collects the errors and warnings of one load.

#ifndef KRIGER_CONFIG_DIAGNOSTICS_H_
#define KRIGER_CONFIG_DIAGNOSTICS_H_

#include <deque>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "config/node.h"

namespace kriger::config {

class Diagnostics {
 public:
  // The start of a new origin, which outranks the earlier ones and lives as
  // long as this object.
  Position AddFile(std::string name, std::string folder, std::string home = "");
  Position AddArgument(std::string name, std::string folder);

  template <typename... Parts>
  void Error(const Position& at, const Parts&... parts) {
    errors_.push_back({at, absl::StrCat(parts...)});
  }
  template <typename... Parts>
  void Warn(const Position& at, const Parts&... parts) {
    warnings_.push_back({at, absl::StrCat(parts...)});
  }

  // Whether more errors than will be shown are in, so that advice on further
  // ones is wasted work.
  bool is_flooded() const { return errors_.size() > 10 * kMaxLines; }

  // Both in file order. The status has a line for each error.
  absl::Status status() const;
  std::vector<std::string> warnings() const;

 private:
  // More than this many come from a file that is not a config at all.
  static constexpr size_t kMaxLines = 100;

  struct Message {
    Position at;
    std::string text;
  };

  static std::vector<std::string> Lines(std::vector<Message> messages,
                                        absl::string_view severity);

  std::deque<Origin> origins_;
  std::vector<Message> errors_;
  std::vector<Message> warnings_;
};

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_DIAGNOSTICS_H_
