#ifndef KRIGER_SUPERVISOR_RELAY_NEW_FOLDERS_H_
#define KRIGER_SUPERVISOR_RELAY_NEW_FOLDERS_H_

#include <optional>
#include <set>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "google/protobuf/repeated_ptr_field.h"

namespace kriger::supervisor {

// Remembers the folders that the chief is in the middle of adding to the
// trial's folder. A checkpoint is often a folder, and half of one would break
// the next attempt where none would not.
class NewFolders {
 public:
  NewFolders(std::string root, std::string record_path)
      : root_(std::move(root)), record_path_(std::move(record_path)) {}

  // These are unfinished now, and no others. Call it before storing their
  // files: one that exists already is not the chief's to lose.
  absl::Status Update(
      const google::protobuf::RepeatedPtrField<std::string>& paths);

  void RemoveUnfinished();

 private:
  std::set<std::string>& Known();

  const std::string root_;
  const std::string record_path_;
  std::optional<std::set<std::string>> known_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_RELAY_NEW_FOLDERS_H_
