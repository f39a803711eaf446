// Seeded random numbers that are the same with every standard library.

#ifndef KRIGER_SEARCH_RANDOM_H_
#define KRIGER_SEARCH_RANDOM_H_

#include <cstddef>
#include <cstdint>

namespace kriger::search {

// A well-mixed hash of two numbers, by SplitMix64's output function. Unlike
// absl::Hash it is the same in every process.
constexpr uint64_t Mix(uint64_t first, uint64_t second) {
  uint64_t bits = first * 0xd1342543de82ef95 + second + 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

class Random {
 public:
  explicit Random(uint64_t seed) : seed_(seed) {}

  // In [0, 1).
  double Uniform() {
    return static_cast<double>(Mix(++drawn_, seed_) >> 11) * 0x1p-53;
  }
  double Between(double low, double high) {
    return low + (high - low) * Uniform();
  }
  // In [0, count).
  size_t Below(size_t count) {
    return static_cast<size_t>(Uniform() * static_cast<double>(count));
  }

 private:
  uint64_t seed_;
  uint64_t drawn_ = 0;
};

}  // namespace kriger::search

#endif  // KRIGER_SEARCH_RANDOM_H_
