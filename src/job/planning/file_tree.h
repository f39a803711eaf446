// Lists, copies and digests a folder of code.

#ifndef KRIGER_JOB_PLANNING_FILE_TREE_H_
#define KRIGER_JOB_PLANNING_FILE_TREE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "job/planning/submitter.h"

namespace kriger::job {

struct TreeEntry {
  enum class Kind { kFile, kFolder, kLink };

  // Relative to the root.
  std::string path;
  Kind kind = Kind::kFile;
  int64_t size = 0;
  bool is_executable = false;
  // For a link: as it must read in a copy of the tree.
  std::string target;
};

// Sorted, with each folder before its contents.
using FileTree = std::vector<TreeEntry>;

// Leaves out what `exclude` matches (see SourceSpec), version control, Python's
// caches and environments, and the submitter's own folders.
absl::StatusOr<FileTree> ListTree(const Submitter& submitter,
                                  const std::string& root,
                                  const std::vector<std::string>& exclude = {});

absl::Status CopyTree(const Submitter& submitter, const FileTree& tree,
                      const std::string& from, const std::string& to);

// Keeps the file's mode and time, and makes the copy's parents.
absl::Status CopyFile(const std::string& from, const std::string& to);

// Of the entries' names and their contents in `root`.
absl::StatusOr<std::string> DigestTree(const FileTree& tree,
                                       const std::string& root);

// Of a file's name and contents.
absl::StatusOr<std::string> DigestFile(const std::string& path);

}  // namespace kriger::job

#endif  // KRIGER_JOB_PLANNING_FILE_TREE_H_
