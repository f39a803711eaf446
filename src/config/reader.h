// A tree with the keys of StudyConfig in, the proto out.

#ifndef KRIGER_CONFIG_READER_H_
#define KRIGER_CONFIG_READER_H_

#include "config/diagnostics.h"
#include "config/node.h"
#include "kriger/v1/config.pb.h"

namespace kriger::config {

// Reads, checks and normalizes the map `root`. Every problem is reported at its
// place in the file.
v1::StudyConfig ReadConfig(Node root, Diagnostics& diagnostics);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_READER_H_
