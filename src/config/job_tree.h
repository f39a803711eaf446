// Settles what a job's keys mean together, once the file, its vendor's keys and
// the command line have all had their say.

#ifndef KRIGER_CONFIG_JOB_TREE_H_
#define KRIGER_CONFIG_JOB_TREE_H_

#include <string>

#include "config/config.h"
#include "config/diagnostics.h"
#include "config/node.h"

namespace kriger::config {

// The map `job` in `root`, made if need be; null if it is no map.
Node* JobOf(Node& root);

// A later origin prevails over an earlier one, and within one origin Kriger's
// own keys prevail over a vendor's.
bool Prevails(const Node& a, const Node& b);

// Warns if `loser` is a vendor's key that its own file replaces with `winner`,
// which is at `path`.
void NoteReplaced(const Node& loser, const Node& winner,
                  const std::string& path, Diagnostics& diagnostics);

// Moves the job.metricPatterns of one config to another, where they replace
// those of the same names.
void MovePatterns(Node& from, Node& to, Diagnostics& diagnostics);

// Applies the command after --, and keeps what prevails of keys that exclude
// each other.
void SettleJob(Node& job, const Overrides& overrides, const Origin& file,
               Diagnostics& diagnostics);

// A command with no source runs where it was written, unless workingDir says
// otherwise.
void DefaultWorkingDir(Node& job, Diagnostics& diagnostics);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_JOB_TREE_H_
