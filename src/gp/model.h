// A Gaussian process: numbers in, numbers out.
//
//   n, d   how many inputs there are, and how many columns each has
//   X      the inputs, row after row; y, their targets
//   K      k(X, X) + diag(noise), and L its Cholesky factor
//   c      the constant prior mean
//   alpha  K^-1 (y - c)
//
// engine/ implements this once for each instruction set; backend.h picks one.

#ifndef KRIGER_GP_MODEL_H_
#define KRIGER_GP_MODEL_H_

#include <span>
#include <vector>

namespace kriger::gp {

// Categorical columns that choose among the same values.
struct Siblings {
  struct Member {
    int column = 0;
    // For each of its levels from 0, which of the values that is. Any other
    // level stands for none.
    std::vector<int> value_of;

    bool operator==(const Member&) const = default;
  };
  std::vector<Member> members;
  int values = 0;

  bool operator==(const Siblings&) const = default;
};

// The sum of three parts. With s^2 = 5 sum_j r_j^2, over the d columns,
//
//   k = variance (1 + s + s^2/3) exp(-s)                           Matern 5/2
//     + additive_variance / d * sum_j 1 / (1 + d r_j^2 / 2)        additive
//     + sibling_variance / d * sum_v t_v(x) t_v(x')                  siblings
//
// The second carries what each column does by itself across the whole space.
// For a numeric column r_j is the difference over its lengthscale. A
// categorical one holds whole numbers, and two that are not equal differ by 1.
//
// The third gives each value v one effect, whichever sibling takes it. The
// tally t_v is how many do, less the mean of that over their values.
//
// A column with the bend b is first mapped from [0, 1] onto itself, by
// b x / (1 + (b - 1) x). That stretches one end b times and shrinks the other.
struct Kernel {
  // The first columns are numeric and the others categorical.
  int numeric_columns = 0;
  // One for each column.
  std::vector<double> lengthscales;
  double variance = 1;
  double additive_variance = 0;
  // For as many leading columns, all numeric.
  std::vector<double> bends;
  std::vector<Siblings> siblings;
  double sibling_variance = 0;

  bool operator==(const Kernel&) const = default;
};

// The posterior of the noise-free function at one point.
struct Prediction {
  double mean = 0;
  double variance = 0;
  // By column; 0 for a categorical one.
  std::vector<double> mean_gradient;
  std::vector<double> variance_gradient;
};

// The log marginal likelihood and its derivatives.
struct Likelihood {
  double value = 0;
  std::vector<double> by_log_lengthscale;
  std::vector<double> by_log_bend;
  double by_log_variance = 0;
  double by_log_additive_variance = 0;
  double by_log_sibling_variance = 0;
  std::vector<double> by_target;
  // By each input's own noise variance.
  std::vector<double> by_noise;
};

// Not thread-safe. Buffers are kept between calls and only ever grow.
class Model {
 public:
  virtual ~Model() = default;

  // Conditions on n >= 1 inputs, each with a positive noise variance. Inputs
  // beyond the last target are pending: they lower the variance and leave the
  // mean alone. There is at least one target, and c is their generalized
  // least-squares mean.
  //
  // Leading inputs that are the same as in the previous call are not factored
  // again, so adding or changing the last costs O(n^2), as do new targets. This
  // never shows: results depend on this call's arguments alone, bit for bit.
  virtual void Condition(const Kernel& kernel, std::span<const double> inputs,
                         std::span<const double> noise,
                         std::span<const double> targets) = 0;

  // The posterior mean at each input that has a target.
  virtual std::span<const double> FittedMeans() const = 0;

  // The posterior at many points, row after row. Variances are positive. If
  // their span is empty, a point costs O(n) and not O(n^2).
  virtual void Predict(std::span<const double> points, std::span<double> means,
                       std::span<double> variances) = 0;

  virtual void PredictWithGradient(std::span<const double> point,
                                   Prediction& prediction) = 0;
  // Sets only the mean and its gradient, in O(n).
  virtual void MeanWithGradient(std::span<const double> point,
                                Prediction& prediction) = 0;

  // No input may be pending.
  virtual void ComputeLikelihood(Likelihood& likelihood) = 0;
};

// An engine's one export, which makes a Model for the caller to delete. Raise
// the number whenever this file's types change, so that a library left over
// from another release is refused.
inline constexpr char kEntryPoint[] = "KrigerGpNewModel4";
extern "C" __attribute__((visibility("default"))) Model* KrigerGpNewModel4();

}  // namespace kriger::gp

#endif  // KRIGER_GP_MODEL_H_
