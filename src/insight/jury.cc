#include "insight/jury.h"

#include <algorithm>
#include <utility>

#include "search/random.h"

namespace kriger::insight {
namespace {

constexpr int kSplits = 5;

// The rows of a half, with one more if its values would all be equal.
std::vector<int> Varied(const MetricModel& model, std::vector<int> half) {
  const Sample& sample = model.sample();
  if (sample.Varies(half)) return half;
  half.push_back(*std::ranges::find_if(model.rows(), [&](int row) {
    return sample.rows()[row].shortfall != sample.rows()[half[0]].shortfall;
  }));
  return half;
}

}  // namespace

Jury MakeJury(const MetricModel& model, const gp::Backend& backend) {
  search::Random random(1);
  std::vector<int> rows = model.rows();
  // That bounds the cost; a large study's intervals come out a little wide.
  const auto half = static_cast<int>(
      std::min(rows.size() / 2, MetricModel::kMostFitted * 2 / 3));
  Jury jury;
  for (int split = 0; split < kSplits; ++split) {
    for (size_t i = rows.size() - 1; i > 0; --i) {
      std::swap(rows[i], rows[random.Below(i + 1)]);
    }
    for (const auto first : {rows.begin(), rows.end() - half}) {
      jury.emplace_back(model.sample(), Varied(model, {first, first + half}),
                        model.scope(), backend, model.hyperparameters());
    }
  }
  return jury;
}

}  // namespace kriger::insight
