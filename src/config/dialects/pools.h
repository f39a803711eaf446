// Google's groups of replicas, which AI Platform and Vertex AI describe alike.

#ifndef KRIGER_CONFIG_DIALECTS_POOLS_H_
#define KRIGER_CONFIG_DIALECTS_POOLS_H_

#include <vector>

#include "config/dialects/translation.h"
#include "config/dialects/vendor_block.h"
#include "config/node.h"

namespace kriger::config {

struct Pool {
  // A value of WorkerPool.Role; none for the chief.
  const char* role = nullptr;
  Value count;
  Value machine_type;
  Value accelerator_type;
  Value accelerator_count;
  Value image;
  // Whether the image has the code, rather than only an environment for it.
  bool has_code_in_image = false;
  Value command;
  Value args;
  // A map.
  Value env;
};

// Gives the job the chief's keys, and `others` as its worker pools, with what
// differs from the chief. A pool without a count has no replicas.
void PutPools(const Pool& chief, const std::vector<Pool>& others,
              Translation& translation);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_DIALECTS_POOLS_H_
