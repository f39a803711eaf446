// The short ways to write a key's value, such as `executor: local`.

#ifndef KRIGER_CONFIG_SHORTHANDS_H_
#define KRIGER_CONFIG_SHORTHANDS_H_

#include "config/diagnostics.h"
#include "config/keys.h"
#include "config/node.h"

namespace kriger::config {

// Gives `value` the full form of `field`, if it has a short one.
void ExpandShorthand(Node& value, const FieldDescriptor& field,
                     Diagnostics& diagnostics);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_SHORTHANDS_H_
