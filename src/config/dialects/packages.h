// Python packages as Google's platforms take them.

#ifndef KRIGER_CONFIG_DIALECTS_PACKAGES_H_
#define KRIGER_CONFIG_DIALECTS_PACKAGES_H_

#include "config/diagnostics.h"
#include "config/dialects/translation.h"
#include "config/dialects/vendor_block.h"
#include "config/node.h"

namespace kriger::config {

// The command that runs the module that `module` names.
Value ModuleCommand(const Value& module);

// Makes a package's folder the source, as gcloud's --package-path packs it:
// with its parent if that has a setup.py, and otherwise alone.
void PutPackagePath(const Value& path, Translation& translation);

// Archives for pip.
void PutPackageUris(Value uris, Translation& translation);

// A file's remote packages are its code, which the user's own replaces. Without
// such code the last package is also the source, so that each trial has a
// working folder of its own, as it had a machine.
void SettlePackages(Node& job, Diagnostics& diagnostics);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_DIALECTS_PACKAGES_H_
