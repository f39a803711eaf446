#ifndef KRIGER_CONFIG_DIALECTS_OCI_RUNTIMES_H_
#define KRIGER_CONFIG_DIALECTS_OCI_RUNTIMES_H_

#include "config/dialects/translation.h"
#include "config/dialects/vendor_block.h"
#include "config/node.h"

namespace kriger::config {

// Says what the job runs, from the keys of `spec` that belong to an OCI runtime
// of this `type`. `variables` is the job's env.
void TranslateOciRuntime(const Node& type, VendorBlock& spec,
                         const Value& variables, Translation& translation);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_DIALECTS_OCI_RUNTIMES_H_
