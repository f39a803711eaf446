// Where each key of a proto was written, so that its problems are reported
// there, and under the name that the user gave it.

#ifndef KRIGER_CONFIG_LOCATOR_H_
#define KRIGER_CONFIG_LOCATOR_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "config/diagnostics.h"
#include "config/node.h"
#include "study/validation.h"

namespace kriger::config {

// Every `path` is as a Problem has it.
class Locator {
 public:
  Locator(const Position& start, Diagnostics& diagnostics);

  void Add(const std::string& path, const Node& node, const Position& at);
  void AddAlias(const std::string& path, const std::string& alias);
  // Says that `path` could not be read, so that its absence is no news.
  void MarkReported(const std::string& path) { reported_.insert(path); }
  void UnmarkReported(const std::string& path) { reported_.erase(path); }

  bool Has(const std::string& path) const { return entries_.contains(path); }
  // These two go by `path`, or else by the nearest key above it.
  Position Locate(const std::string& path) const { return Nearest(path).at; }
  bool IsTranslated(const std::string& path) const {
    return Nearest(path).translated;
  }

  void Report(const Problem& problem);
  void Report(const std::vector<Problem>& problems);

 private:
  struct Entry {
    Position at;
    bool translated = false;
  };

  const Entry& Nearest(std::string path) const;
  std::string InUsersWords(const Problem& problem) const;

  Diagnostics& diagnostics_;
  std::map<std::string, Entry> entries_;
  std::map<std::string, std::string> aliases_;
  std::set<std::string> reported_;
};

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_LOCATOR_H_
