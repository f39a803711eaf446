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

// A launch's folders, files and links, which last as long as its command. In an
// image its mounts are among them, as links.
class Fixtures {
 public:
  // A guest makes only what it does not see of the chief's, and removes
  // nothing.
  Fixtures(const internal::Launch& launch, bool is_guest)
      : launch_(launch), is_guest_(is_guest) {}

  absl::Status Make();

  // Also after Make has failed. It leaves all that the trial has made.
  void Remove();

 private:
  absl::Status MakeFolder(const std::string& path);
  absl::Status MakeLink(const internal::Binding& link);
  absl::Status LinkMounts();
  absl::Status LinkMount(const std::string& source, const std::string& target);
  bool IsNeededByOthers(const std::string& link) const;
  bool IsPrivate(const std::string& folder) const;
  void ShareFolder(const std::string& folder);

  const internal::Launch& launch_;
  const bool is_guest_;
  // The deepest first.
  std::set<std::string, std::greater<>> folders_;
  std::vector<std::string> files_;
  std::vector<std::string> links_;
  std::vector<std::string> mount_links_;
  // Parallel trials may need the same link. Each has a shared lock on its
  // folder, and the last one to end removes it.
  std::map<std::string, os::Descriptor> shared_folders_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_FIXTURES_H_
