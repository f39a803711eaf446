// A tree with the keys of a proto in, that proto out.

#ifndef KRIGER_CONFIG_READER_H_
#define KRIGER_CONFIG_READER_H_

#include "config/diagnostics.h"
#include "config/locator.h"
#include "config/node.h"
#include "google/protobuf/message.h"
#include "kriger/v1/config.pb.h"
#include "study/machines.h"

namespace kriger::config {

// Fills `message` from the map `root`, and reports what cannot be read. Paths
// stay as they are written.
Locator ReadMessage(Node root, google::protobuf::Message& message,
                    Diagnostics& diagnostics);

// Reads, checks and normalizes the map `root`. Every problem is reported at its
// place in the file.
v1::StudyConfig ReadConfig(Node root, const Machines& machines,
                           Diagnostics& diagnostics);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_READER_H_
