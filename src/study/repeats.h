// What a few repeated results say about their mean.

#ifndef KRIGER_STUDY_REPEATS_H_
#define KRIGER_STUDY_REPEATS_H_

#include <span>

#include "kriger/v1/study.pb.h"

namespace kriger {

// With Student's 95% interval. `values` is not empty.
v1::Estimate MeanOf(std::span<const double> values);

// The mean of `a` less that of `b`, with Welch's 95% interval. Each has at
// least two values.
v1::Estimate DifferenceOf(std::span<const double> a, std::span<const double> b);

}  // namespace kriger

#endif  // KRIGER_STUDY_REPEATS_H_
