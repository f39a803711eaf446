// Times one build of the engine's parts, for speed/linear_algebra.py.
//
// Takes the number of points and of columns. Prints the least CPU seconds for
// the kernel matrix, its Cholesky factor, and for as many other points the
// solve alone and the whole posterior.

#include <algorithm>
#include <cmath>
#include <ctime>
#include <iostream>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "gp/engine/cholesky.h"
#include "gp/engine/covariance.h"
#include "gp/model.h"

namespace kriger::gp::engine {
namespace {

constexpr int kRepeats = 25;
constexpr double kNoise = 1e-2;

template <typename Work>
double LeastSeconds(const Work& work) {
  double least = HUGE_VAL;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    const std::clock_t start = std::clock();
    work();
    least = std::min(least, static_cast<double>(std::clock() - start));
  }
  return least / CLOCKS_PER_SEC;
}

std::vector<double> RandomNumbers(Index count, unsigned seed) {
  std::mt19937 bits(seed);
  std::vector<double> numbers(count);
  for (double& number : numbers)
    number = std::uniform_real_distribution()(bits);
  return numbers;
}

void Run(Index size, int columns) {
  const Kernel kernel{.numeric_columns = columns,
                      .lengthscales = std::vector(columns, 1.0),
                      .additive_variance = 1};
  const std::vector<double> inputs = RandomNumbers(size * columns, 1);
  Covariance covariance;
  covariance.SetInputs(kernel, inputs, 0);
  std::vector<Panel> matrix(Padded(size) / kLanes,
                            Panel::Zero(kLanes, Padded(size)));
  std::cout << LeastSeconds([&] {
    for (Index first = 0; first < size; first += kLanes) {
      covariance.Load(std::span(inputs).subspan(first * columns));
      covariance.Values(first + kLanes, matrix[first / kLanes]);
    }
  }) << '\n';

  // These two pay for a copy of the matrix, which they overwrite.
  Cholesky factor;
  factor.Reserve(Padded(size));
  Panel panel(kLanes, Padded(size));
  std::cout << LeastSeconds([&] {
    for (Index first = 0; first < size; first += kLanes) {
      panel.leftCols(first + kLanes) =
          matrix[first / kLanes].leftCols(first + kLanes);
      factor.SetRows(first, Lanes::Constant(kNoise), panel);
    }
  }) << '\n';
  std::cout << LeastSeconds([&] {
    for (size_t i = 0; i < matrix.size(); ++i) {
      panel = matrix[matrix.size() - 1 - i % 2];
      factor.Solve(0, Tiled(size), panel);
    }
  }) << '\n';

  const std::unique_ptr<Model> model(KrigerGpNewModel4());
  model->Condition(kernel, inputs, std::vector(size, kNoise),
                   RandomNumbers(size, 2));
  const std::vector<double> points = RandomNumbers(size * columns, 3);
  std::vector<double> means(size);
  std::vector<double> variances(size);
  std::cout << LeastSeconds([&] { model->Predict(points, means, variances); })
            << '\n';
}

}  // namespace
}  // namespace kriger::gp::engine

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "run this through benchmarks/run\n";
    return 2;
  }
  kriger::gp::engine::Run(std::stoi(argv[1]), std::stoi(argv[2]));
}
