#ifndef KRIGER_SUPERVISOR_FIXTURES_H_
#define KRIGER_SUPERVISOR_FIXTURES_H_

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "kriger/internal/attempt.pb.h"
#include "os/files.h"

namespace kriger::supervisor {

// A launch's folders, files and links, which last as long as its command.
class Fixtures {
 public:
  explicit Fixtures(const internal::Launch& launch) : launch_(launch) {}

  absl::Status Make();

  // Also after Make has failed. It leaves all that the trial has made.
  void Remove();

 private:
  absl::Status MakeFolder(const std::string& path);
  absl::Status MakeLink(const internal::Binding& link);
  bool IsPrivate(const std::string& folder) const;
  void ShareFolder(const std::string& folder);

  const internal::Launch& launch_;
  // The deepest first.
  std::set<std::string, std::greater<>> folders_;
  std::vector<std::string> files_;
  std::vector<std::string> links_;
  // Parallel trials may need the same link. Each has a shared lock on its
  // folder, and the last one to end removes it.
  std::map<std::string, os::Descriptor> shared_folders_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_FIXTURES_H_
