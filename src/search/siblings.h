// Finds categories that offer the same values, such as each layer's activation.

#ifndef KRIGER_SEARCH_SIBLINGS_H_
#define KRIGER_SEARCH_SIBLINGS_H_

#include <vector>

#include "gp/model.h"
#include "search/encoding.h"

namespace kriger::search {

// The order in which the values are listed does not matter. BOOLEANs are no
// siblings: two flags have nothing in common for being true.
std::vector<gp::Siblings> FindSiblings(const Encoding& encoding);

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_SIBLINGS_H_
