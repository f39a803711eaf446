#ifndef KRIGER_CONFIG_DIALECTS_VERTEX_STUDY_H_
#define KRIGER_CONFIG_DIALECTS_VERTEX_STUDY_H_

#include "config/dialects/translation.h"
#include "config/dialects/vendor_block.h"

namespace kriger::config {

// Makes `hyperparameters` of a Vertex AI file's `studySpec` and trial counts.
void TranslateVertexStudy(VendorBlock& file, Translation& translation);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_DIALECTS_VERTEX_STUDY_H_
