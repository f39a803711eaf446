// The vendors' job files. Each is rewritten as a tree with the keys of
// StudyConfig, whose nodes keep their places in the user's file.

#ifndef KRIGER_CONFIG_DIALECTS_DIALECT_H_
#define KRIGER_CONFIG_DIALECTS_DIALECT_H_

#include "config/diagnostics.h"
#include "config/node.h"

namespace kriger::config {

class Translation;
class VendorBlock;

struct Dialect {
  const char* platform;
  const char* convention;
  // `file` has the top-level keys that are not StudyConfig's.
  void (*translate)(VendorBlock& file, Translation& translation);
};

// The dialect of the map `root`, which is AI Platform's unless it is another's.
// It also gives every shape of file one layout: a wrapper such as
// `trainingInput` is dissolved, and a bare block is put under `hyperparameters`
// or `studySpec`.
const Dialect& Unwrap(Node& root, Diagnostics& diagnostics);

// Whether a top-level entry of an unwrapped file, in any dialect, says how to
// tune rather than what to run.
bool IsAboutTuning(const Node& entry);

void TranslateAiPlatform(VendorBlock& file, Translation& translation);
void TranslateVertex(VendorBlock& file, Translation& translation);
void TranslateOci(VendorBlock& file, Translation& translation);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_DIALECTS_DIALECT_H_
