#ifndef KRIGER_SEARCH_OPTIMIZER_OPTIONS_H_
#define KRIGER_SEARCH_OPTIMIZER_OPTIONS_H_

#include "kriger/optimizer.h"
#include "kriger/v1/config.pb.h"

namespace kriger::search {

// The config that `options` amount to, with a seed and a budget but unchecked.
v1::StudyConfig ToConfig(const Optimizer::Options& options);

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_OPTIMIZER_OPTIONS_H_
