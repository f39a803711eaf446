#include "study/series.h"

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace kriger {

size_t Series::LowerBound(int64_t step) const {
  return std::partition_point(
             samples_.begin(), samples_.end(),
             [step](const Sample& sample) { return sample.step < step; }) -
         samples_.begin();
}

void Series::Add(int64_t step, double value) {
  const size_t index = LowerBound(step);
  if (index < samples_.size()) ++revisions_;
  if (index < samples_.size() && samples_[index].step == step) {
    samples_[index].value = value;
  } else {
    const auto offset = static_cast<ptrdiff_t>(index);
    samples_.insert(samples_.begin() + offset, {step, value});
    arrivals_.insert(arrivals_.begin() + offset, adds_);
  }
  ++adds_;
  SummarizeFrom(index);
}

void Series::EraseFrom(int64_t step) {
  samples_.resize(LowerBound(step));
  summaries_.resize(samples_.size());
  arrivals_.resize(samples_.size());
}

size_t Series::GainedBy(size_t adds) const {
  const auto is_older = [&](size_t arrival) { return arrival + adds < adds_; };
  const auto top = std::find_if(arrivals_.rbegin(), arrivals_.rend(), is_older);
  if (top == arrivals_.rbegin() || top == arrivals_.rend()) {
    return top - arrivals_.rbegin();
  }
  // Steps that came late, below the last of its time, count with the next gain.
  const auto earlier =
      std::find_if(top + 1, arrivals_.rend(),
                   [&](size_t arrival) { return arrival < *top; });
  return earlier - arrivals_.rbegin() - 1;
}

void Series::SummarizeFrom(size_t index) {
  summaries_.resize(index);
  Summary summary = index > 0 ? summaries_.back() : Summary();
  for (auto i = static_cast<uint32_t>(index); i < samples_.size(); ++i) {
    const double value = samples_[i].value;
    if (std::isfinite(value)) {
      const bool first = ++summary.count == 1;
      summary.mean = std::lerp(summary.mean, value, 1.0 / summary.count);
      if (first || value < samples_[summary.lowest].value) summary.lowest = i;
      if (first || value > samples_[summary.highest].value) summary.highest = i;
    }
    summaries_.push_back(summary);
  }
}

std::optional<double> Series::ValueAt(int64_t step) const {
  const size_t index = LowerBound(step);
  if (index == samples_.size() || samples_[index].step != step) {
    return std::nullopt;
  }
  return samples_[index].value;
}

std::optional<Series::Sample> Series::Lowest() const {
  if (empty() || summaries_.back().count == 0) return std::nullopt;
  return samples_[summaries_.back().lowest];
}

std::optional<Series::Sample> Series::Highest() const {
  if (empty() || summaries_.back().count == 0) return std::nullopt;
  return samples_[summaries_.back().highest];
}

std::optional<Series::Range> Series::RangeOfFirst(size_t count) const {
  if (count == 0 || summaries_[count - 1].count == 0) return std::nullopt;
  const Summary& summary = summaries_[count - 1];
  return Range{samples_[summary.lowest].value, samples_[summary.highest].value,
               summary.mean};
}

}  // namespace kriger
