#ifndef KRIGER_STUDY_SERIES_H_
#define KRIGER_STUDY_SERIES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace kriger {

// One metric's values by ascending step. Adding at the end, and every query,
// takes at most logarithmic time, however long the series.
class Series {
 public:
  struct Sample {
    int64_t step = 0;
    double value = 0;
  };

  struct Range {
    double lowest = 0;
    double highest = 0;
    double mean = 0;
  };

  // A repeated step replaces its value.
  void Add(int64_t step, double value);
  // Drops `step` and all after it.
  void EraseFrom(int64_t step);

  const std::vector<Sample>& samples() const { return samples_; }
  bool empty() const { return samples_.empty(); }
  const Sample& last() const { return samples_.back(); }

  // Whether many values came for a step that was there already, or below one.
  bool IsOftenRevised() const {
    return revisions_ > 0 && 3 * revisions_ >= samples_.size();
  }
  // How many of the last samples have come with the latest `adds` calls of Add.
  size_t GainedBy(size_t adds) const;

  std::optional<double> ValueAt(int64_t step) const;

  // Among the finite values; the earliest of equals.
  std::optional<Sample> Lowest() const;
  std::optional<Sample> Highest() const;

  // Of the finite values among the first `count` samples, if there are any.
  std::optional<Range> RangeOfFirst(size_t count) const;

 private:
  // Of the finite values up to and including a sample.
  struct Summary {
    double mean = 0;
    uint32_t count = 0;
    uint32_t lowest = 0;
    uint32_t highest = 0;
  };

  size_t LowerBound(int64_t step) const;
  void SummarizeFrom(size_t index);

  std::vector<Sample> samples_;
  std::vector<Summary> summaries_;
  // For each sample: how many calls of Add came before its first.
  std::vector<size_t> arrivals_;
  size_t adds_ = 0;
  size_t revisions_ = 0;
};

}  // namespace kriger

#endif  // KRIGER_STUDY_SERIES_H_
