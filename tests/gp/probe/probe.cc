// Reads a model and some points, and prints the log likelihood with its
// gradient, then the posterior mean and variance at each point.
//
// The input is lists of numbers, each preceded by its length: the variance, the
// lengthscales, the inputs, their noise, the targets and the points. The one
// argument is the number of numeric columns.

#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

#include "gp/backend.h"

namespace {

std::vector<double> ReadList() {
  size_t size = 0;
  std::cin >> size;
  std::vector<double> list(size);
  for (double& number : list) std::cin >> number;
  return list;
}

void PrintList(const std::vector<double>& list) {
  for (const double number : list) {
    std::cout << std::setprecision(17) << number << ' ';
  }
  std::cout << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  namespace gp = kriger::gp;
  const absl::StatusOr<gp::Backend> backend = gp::Backend::Load();
  if (argc != 2 || !backend.ok()) {
    std::cerr << "usage: gp_probe NUMERIC_COLUMNS; " << backend.status()
              << '\n';
    return 1;
  }
  gp::Kernel kernel{.numeric_columns = std::stoi(argv[1])};
  kernel.variance = ReadList().at(0);
  kernel.lengthscales = ReadList();
  const std::vector<double> inputs = ReadList();
  const std::vector<double> noise = ReadList();
  const std::vector<double> targets = ReadList();
  const std::vector<double> points = ReadList();

  const auto model = backend->NewModel();
  model->Condition(kernel, inputs, noise, targets);
  gp::Likelihood likelihood;
  if (targets.size() == noise.size()) model->ComputeLikelihood(likelihood);
  std::vector<double> means(points.size() / kernel.lengthscales.size());
  std::vector<double> variances(means.size());
  model->Predict(points, means, variances);

  PrintList({likelihood.value, likelihood.by_log_variance});
  PrintList(likelihood.by_log_lengthscale);
  PrintList(means);
  PrintList(variances);
}
