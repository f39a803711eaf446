// Findings as sentences.

#ifndef KRIGER_INSIGHT_WORDING_H_
#define KRIGER_INSIGHT_WORDING_H_

#include <cstdint>
#include <string>
#include <vector>

#include "insight/sample.h"
#include "kriger/v1/insight.pb.h"

namespace kriger::insight {

// To two significant digits.
std::string RoughNumber(double value);

// The main findings, from the other fields of `explanation`.
std::vector<std::string> FindingsOf(const Sample& sample,
                                    const v1::Explanation& explanation);

// Says that the metric is noisy, and how to find the true best. `favourite` is
// a trial of which the model expects more than of the best, or 0. The sample
// has a trial that can win.
std::string NoiseText(const Sample& sample, double deviation,
                      int64_t favourite = 0);

}  // namespace kriger::insight

#endif  // KRIGER_INSIGHT_WORDING_H_
