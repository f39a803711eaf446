// Minimizes a bowl whose least value is 0, and prints the CPU path and the best
// value, or else the error.

#include <cmath>
#include <iomanip>
#include <iostream>

#include "kriger/optimizer.h"
#include "search/searcher.h"

int main() {
  auto optimizer = kriger::Optimizer::Create(
      {.goal = kriger::Optimizer::Goal::kMinimize,
       .parameters = {{"x", kriger::Double{0, 1}}, {"on", kriger::Boolean{}}},
       .max_trials = 25,
       .seed = 1});
  if (!optimizer.ok()) {
    std::cerr << optimizer.status().message() << '\n';
    return 1;
  }
  while (const auto trial = optimizer->Ask()) {
    const double loss =
        std::pow(std::get<double>(trial->params.at("x")) - 0.3, 2) +
        (std::get<bool>(trial->params.at("on")) ? 0.1 : 0);
    if (!optimizer->Tell(trial->id, loss).ok()) return 1;
  }
  std::cout << kriger::search::CpuPathName() << ' ' << std::setprecision(17)
            << optimizer->Best().value().objective.value() << '\n';
}
