// The variables of an OCI job, which may refer to each other.

#ifndef KRIGER_CONFIG_DIALECTS_OCI_VARIABLES_H_
#define KRIGER_CONFIG_DIALECTS_OCI_VARIABLES_H_

#include "config/dialects/translation.h"
#include "config/dialects/vendor_block.h"

namespace kriger::config {

// A runtime's `env`, which is a map or a list of {name, value}, as a map of
// texts in which ${NAME} and $$ are replaced.
Value ReadOciVariables(const Value& env, Translation& translation);

// A name or a URI with $NAME and ${NAME} replaced. A run's id is left out,
// since trials have folders of their own.
Value ExpandOciVariables(Value text, const Value& variables);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_DIALECTS_OCI_VARIABLES_H_
