// Turns raw scores into targets that a Gaussian process can describe.

#ifndef KRIGER_GP_WARP_H_
#define KRIGER_GP_WARP_H_

#include <span>

namespace kriger::gp {

// Replaces `scores`, where higher is better and NaN is a failure, by targets in
// the same order with mean 0 and variance 1:
//
//  1. The worse half keeps only its ranks, as a normal tail as wide as the
//     better half. So a diverged loss counts as the worst, and no more.
//  2. Failures go just below the worst.
//  3. A mild logarithm stretches the differences among the best.
//
// Returns false, leaving zeros, when there is no difference to learn from.
bool WarpScores(std::span<double> scores);

}  // namespace kriger::gp

#endif  // KRIGER_GP_WARP_H_
