#include "gp/model.h"

#include <cmath>
#include <functional>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "gp/acquisition.h"
#include "gp/backend.h"
#include "gp/fit.h"
#include "gtest/gtest.h"
#include "support/status.h"

namespace kriger::gp {
namespace {

constexpr int kColumns = 4;

// Three numbers, of which the last two share a lengthscale, and a category.
Layout MixedLayout() {
  return {.numeric_columns = 3,
          .plain_columns = 2,
          .lengthscale_of = {0, 1, 1, 2},
          .lengthscales = 3};
}

Kernel MixedKernel() {
  return {.numeric_columns = 3,
          .lengthscales = {0.4, 0.9, 0.6, 1.5},
          .variance = 1.3,
          .additive_variance = 0.7,
          .bends = {2, 0.7}};
}

// The targets depend on the first column alone, plus noise of this deviation.
Dataset MakeData(int size, double deviation = 0.1) {
  std::mt19937 bits(size);
  std::uniform_real_distribution<double> uniform;
  std::normal_distribution<double> normal;
  Dataset data;
  for (int row = 0; row < size; ++row) {
    const double x = uniform(bits);
    data.inputs.insert(data.inputs.end(), {x, uniform(bits), uniform(bits),
                                           std::floor(3 * uniform(bits))});
    data.values.push_back(std::sin(9 * x) + deviation * normal(bits));
    data.extra_noise.push_back(row % 3 == 0 ? 2e-3 : 1e-3);
  }
  return data;
}

// Checks the first `count` entries of `gradient` by central differences.
void ExpectGradient(const std::function<double(std::vector<double>)>& function,
                    const std::vector<double>& x,
                    const std::vector<double>& gradient, size_t count) {
  constexpr double kStep = 1e-6;
  for (size_t i = 0; i < count; ++i) {
    std::vector<double> above = x;
    std::vector<double> below = x;
    above[i] += kStep;
    below[i] -= kStep;
    const double slope = (function(above) - function(below)) / (2 * kStep);
    EXPECT_NEAR(gradient[i], slope, 1e-5 * (1 + std::abs(slope)))
        << "entry " << i;
  }
}

// The means and then the variances at some fixed points.
std::vector<double> PosteriorOf(Model& model) {
  constexpr size_t kPoints = 11;
  std::vector<double> both(2 * kPoints);
  model.Predict(MakeData(kPoints).inputs, std::span(both).first(kPoints),
                std::span(both).last(kPoints));
  return both;
}

// Every number that a model without pending inputs gives.
std::vector<double> Everything(Model& model) {
  Likelihood likelihood;
  model.ComputeLikelihood(likelihood);
  Prediction one;
  model.PredictWithGradient(MakeData(1).inputs, one);
  std::vector<double> all = PosteriorOf(model);
  all.insert(all.end(),
             {likelihood.value, likelihood.by_log_variance,
              likelihood.by_log_additive_variance, one.mean, one.variance});
  for (const auto& part :
       {likelihood.by_log_lengthscale, likelihood.by_log_bend,
        likelihood.by_noise, one.mean_gradient, one.variance_gradient}) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

// With the first `size` rows of `data`, the last `pending` without targets.
void Condition(Model& model, const Dataset& data, size_t size,
               size_t pending = 0) {
  model.Condition(MixedKernel(), std::span(data.inputs).first(size * kColumns),
                  std::span(data.extra_noise).first(size),
                  std::span(data.values).first(size - pending));
}

std::unique_ptr<Model> NewModel(const std::string& cpu_path) {
  return test::Unwrap(Backend::Load(cpu_path)).NewModel();
}

class ModelTest : public testing::TestWithParam<std::string> {
 protected:
  std::unique_ptr<Model> model_ = NewModel(GetParam());
};

INSTANTIATE_TEST_SUITE_P(CpuPaths, ModelTest,
                         testing::ValuesIn(SupportedCpuPaths()),
                         [](const auto& path) { return path.param; });

void ExpectPosteriorGradient(Fitter& fitter, const Hyperparameters& at) {
  std::vector<double> gradient(at.size());
  std::vector<double> unused(at.size());
  fitter.LogPosterior(at, gradient);
  ExpectGradient([&](const auto& x) { return fitter.LogPosterior(x, unused); },
                 at, gradient, at.size());
}

TEST_P(ModelTest, LogPosteriorGradientMatchesFiniteDifferences) {
  Layout layout = MixedLayout();
  layout.trends = 2;
  const std::unique_ptr<Model> past = NewModel(GetParam());
  Condition(*past, MakeData(20), 20, /*pending=*/0);
  Posterior source(*past);
  source.SetMean({2, 0.4});
  for (const int size : {1, 3, 8, 9, 16, 17, 45}) {
    SCOPED_TRACE(size);
    Dataset data = MakeData(size);
    data.holds_shortfalls = size > 1 && ToShortfalls(data.values);
    for (int row = 0; row < size; ++row)
      data.outlier_shares.push_back(0.2 * (row % 4));
    if (data.holds_shortfalls) data.trends = {{&source, 0.7}, {&source, -1.2}};
    // As if from before the range was narrowed.
    data.inputs[0] = -0.2;
    Fitter fitter(layout, data, *model_);
    // The second trend's curve comes to 0.
    const Hyperparameters at = {-1.1, 0.3,  0.6, 0.8,    -0.1, 0.5, 0.7,
                                0.9,  -1.4, 0.2, -0.625, -0.3, 2.1, 0.4,
                                -0.2, -0.7, 0.3, -2,     -3.5};
    ExpectPosteriorGradient(fitter, at);
  }
}

TEST_P(ModelTest, NoiseGradientMatchesFiniteDifferences) {
  const Dataset data = MakeData(13);
  const auto likelihood_at = [&](const std::vector<double>& noise) {
    Likelihood likelihood;
    model_->Condition(MixedKernel(), data.inputs, noise, data.values);
    model_->ComputeLikelihood(likelihood);
    return likelihood;
  };
  const std::vector<double> noise(13, 0.05);
  ExpectGradient([&](const auto& x) { return likelihood_at(x).value; }, noise,
                 likelihood_at(noise).by_noise, noise.size());
}

TEST_P(ModelTest, AcquisitionGradientMatchesFiniteDifferences) {
  Condition(*model_, MakeData(30), 30, /*pending=*/3);
  Posterior plain(*model_);
  Posterior shaped(*model_);
  shaped.SetMean({2, 0.4}, {{&plain, 0.3, {0.05, -0.1}, 0.2, 0.6}});
  PosteriorScore gain(shaped);
  PosteriorScore chance(plain);
  WeightedSum acquisition;
  acquisition.Add(1, gain);
  acquisition.Add(3, chance);
  const auto score = [&](const std::vector<double>& point) {
    double value = 0;
    acquisition.Score(point, {&value, 1});
    return value;
  };
  // From an all but certain gain, where the mean alone counts, to the far tail.
  for (const double best : {-20.0, 0.5, 3.0, 60.0}) {
    SCOPED_TRACE(best);
    gain.Configure({.threshold = best, .variance_factor = 4});
    chance.Configure({.function = LogChanceOfGain,
                      .threshold = best,
                      .added_variance = 0.01});
    const std::vector<double> point = {0.31, 0.72, 0.55, 1};
    std::vector<double> gradient(kColumns, NAN);
    EXPECT_NEAR(acquisition.ScoreWithGradient(point, gradient), score(point),
                1e-9 * std::abs(score(point)));
    ExpectGradient(score, point, gradient, 3);
    EXPECT_EQ(gradient[3], 0);
  }
}

TEST_P(ModelTest, FittedMeansAreThePosteriorAtTheInputs) {
  const Dataset data = MakeData(21);
  Condition(*model_, data, 21, /*pending=*/2);
  std::vector<double> means(21);
  std::vector<double> variances(21);
  model_->Predict(data.inputs, means, variances);
  ASSERT_EQ(model_->FittedMeans().size(), 19);
  for (int i = 0; i < 19; ++i) {
    EXPECT_NEAR(model_->FittedMeans()[i], means[i], 1e-10);
  }
}

TEST_P(ModelTest, EarlierCallsChangeNoBit) {
  Dataset data = MakeData(150);
  std::mt19937 bits(1);
  size_t size = 1;
  for (int step = 0; step < 300; ++step) {
    // Mostly it grows by a row; at times it shrinks or a row changes.
    size =
        step % 17 == 16 ? 1 + bits() % size : std::min<size_t>(size + 1, 150);
    if (step % 29 == 0) size = 150;
    if (step % 7 == 0) data.inputs[bits() % size * kColumns] += 0.01;
    if (step % 11 == 0) data.extra_noise[bits() % size] *= 2;
    Condition(*model_, data, size);
    const auto fresh = NewModel(GetParam());
    Condition(*fresh, data, size);
    ASSERT_EQ(Everything(*model_), Everything(*fresh)) << "step " << step;
  }
}

TEST_P(ModelTest, AnotherShapeOfInputsChangesNoBit) {
  model_->Condition({.numeric_columns = 1, .lengthscales = {0.5}},
                    std::vector(40, 0.5), std::vector(40, 0.1),
                    std::vector(40, 1.0));
  const auto fresh = NewModel(GetParam());
  Condition(*model_, MakeData(20), 20);
  Condition(*fresh, MakeData(20), 20);
  EXPECT_EQ(Everything(*model_), Everything(*fresh));
}

TEST_P(ModelTest, StaysFiniteOnRepeatedInputsAtExtremeHyperparameters) {
  Dataset data = MakeData(300);
  for (int i = 10 * kColumns; i < 300 * kColumns; ++i) {
    data.inputs[i] = data.inputs[i % kColumns];
  }
  for (const double lengthscale : {0.01, 100.0}) {
    model_->Condition({.numeric_columns = 3,
                       .lengthscales = std::vector(kColumns, lengthscale),
                       .variance = 100},
                      data.inputs, std::vector(300, kNoiseFloor), data.values);
    for (const double number : Everything(*model_)) {
      ASSERT_TRUE(std::isfinite(number));
    }
  }
}

TEST_P(ModelTest, FitFindsTheRelevantColumnAndTheNoise) {
  const Layout layout = MixedLayout();
  const Dataset data = MakeData(120, /*deviation=*/0.2);
  Hyperparameters fitted = Prior(layout).mode();
  Fitter(layout, data, *model_).Fit(40, fitted);
  EXPECT_TRUE(Prior(layout).Allows(fitted));
  EXPECT_LT(std::exp(fitted[0]), 0.5);
  // These may not pass 5.7 and 17.
  EXPECT_GT(std::exp(fitted[1]), 2);
  EXPECT_GT(std::exp(fitted[2]), 3);
  EXPECT_NEAR(std::exp(fitted.back() / 2), 0.2, 0.04);
}

TEST_P(ModelTest, TheKernelIsTheDocumentedSum) {
  // One noise-free result leaves the variance prior - k^2 / prior.
  model_->Condition(MixedKernel(), std::vector{0.1, 0.2, 0.3, 0.0},
                    std::vector{1e-12}, std::vector{0.0});
  double mean = 0;
  double variance = 0;
  model_->Predict(std::vector{0.5, 0.2, 0.6, 2.0}, {&mean, 1}, {&variance, 1});
  double squares = 0;
  double additive = 0;
  for (const double r :
       {(1 / 1.5 - 0.2 / 1.1) / 0.4, 0.0, 0.3 / 0.6, 1 / 1.5}) {
    squares += 5 * r * r;
    additive += 1 / (1 + kColumns * r * r / 2) / kColumns;
  }
  const double s = std::sqrt(squares);
  const double k = 1.3 * (1 + s + squares / 3) * std::exp(-s) + 0.7 * additive;
  EXPECT_NEAR(variance, 2 - k * k / 2, 1e-10);
}

// Takes the last two columns for siblings, which list three values in different
// orders.
class SiblingsTest : public ModelTest {
 protected:
  static Layout TwoSiblings() {
    return {.numeric_columns = 2,
            .plain_columns = 2,
            .lengthscale_of = {0, 1, 2, 3},
            .lengthscales = 4,
            .siblings = {
                {.members = {{2, {0, 1, 2}}, {3, {2, 0, 1}}}, .values = 3}}};
  }

  // The first sibling is inactive at times.
  static Dataset DataOf(int size) {
    Dataset data = MakeData(size);
    for (size_t i = 2; i < data.inputs.size(); i += kColumns) {
      data.inputs[i] = std::floor(4 * data.inputs[i]) - 1;
    }
    return data;
  }

  Layout layout_ = TwoSiblings();
  Kernel kernel_ = KernelOf(layout_, Prior(layout_).mode());
};

INSTANTIATE_TEST_SUITE_P(CpuPaths, SiblingsTest,
                         testing::ValuesIn(SupportedCpuPaths()),
                         [](const auto& path) { return path.param; });

TEST_P(SiblingsTest, TheirPartIsTheProductOfCentredTallies) {
  kernel_.variance = kernel_.additive_variance = 0;
  kernel_.sibling_variance = 2;
  // Both have value 0, so the tallies are (4, -2, -2) / 3.
  model_->Condition(kernel_, std::vector{0.5, 0.5, 0.0, 1.0}, std::vector{1.0},
                    std::vector{0.0});
  const auto expect = [&](double one, double other, double own, double cross) {
    const std::vector point = {0.5, 0.5, one, other};
    const double expected = own / 2 - cross * cross / 4 / (4.0 / 3 + 1);
    double mean = 0;
    double variance = 0;
    model_->Predict(point, {&mean, 1}, {&variance, 1});
    EXPECT_NEAR(variance, expected, 1e-12) << one << " " << other;
    Prediction prediction;
    model_->PredictWithGradient(point, prediction);
    EXPECT_NEAR(prediction.variance, expected, 1e-12) << one << " " << other;
  };
  // Values 0 and 1, either way round.
  expect(0, 2, 2.0 / 3, 2.0 / 3);
  expect(1, 1, 2.0 / 3, 2.0 / 3);
  expect(2, 0, 8.0 / 3, -4.0 / 3);
  // One is inactive, or has a value that is no longer listed.
  expect(-1, 1, 2.0 / 3, 4.0 / 3);
  expect(77, 1, 2.0 / 3, 4.0 / 3);
}

TEST_P(SiblingsTest, LogPosteriorGradientMatchesFiniteDifferences) {
  for (const int size : {1, 3, 16, 17, 45}) {
    SCOPED_TRACE(size);
    const Dataset data = DataOf(size);
    Fitter fitter(layout_, data, *model_);
    Hyperparameters at = fitter.prior().mode();
    for (double& value : at) value += 0.3;
    ExpectPosteriorGradient(fitter, at);
  }
}

TEST_P(SiblingsTest, EarlierCallsChangeNoBit) {
  const Dataset data = DataOf(70);
  const auto everything = [&](Model& model, size_t size) {
    model.Condition(kernel_, std::span(data.inputs).first(size * kColumns),
                    std::span(data.extra_noise).first(size),
                    std::span(data.values).first(size));
    return Everything(model);
  };
  for (const size_t size : {1, 2, 16, 17, 40, 70, 9, 33}) {
    EXPECT_EQ(everything(*model_, size),
              everything(*NewModel(GetParam()), size))
        << size;
  }
}

TEST_P(SiblingsTest, FitTellsSharedEffectsFromOpposedOnes) {
  const auto fitted_variance = [&](double sign) {
    Dataset data = DataOf(40);
    for (size_t row = 0; row < data.values.size(); ++row) {
      // Whether each has value 0.
      const double one = data.inputs[row * kColumns + 2] == 0 ? 2 : 0;
      const double other = data.inputs[row * kColumns + 3] == 1 ? 2 : 0;
      data.values[row] = 0.1 * data.values[row] + one + sign * other;
    }
    Hyperparameters fitted = Prior(layout_).mode();
    Fitter(layout_, data, *model_).Fit(40, fitted);
    return KernelOf(layout_, fitted).sibling_variance;
  };
  EXPECT_GT(fitted_variance(1), 4 * fitted_variance(-1));
}

TEST(BackendTest, CpuPathsAgree) {
  if (SupportedCpuPaths().size() == 1) GTEST_SKIP() << "this CPU has one path";
  const auto fast = NewModel(SupportedCpuPaths().front());
  const auto plain = NewModel("plain");
  for (const int size : {1, 4, 5, 8, 12, 203}) {
    Condition(*fast, MakeData(size), size);
    Condition(*plain, MakeData(size), size);
    const std::vector<double> expected = Everything(*plain);
    const std::vector<double> actual = Everything(*fast);
    for (size_t i = 0; i < expected.size(); ++i) {
      ASSERT_NEAR(actual[i], expected[i], 1e-8 * (1 + std::abs(expected[i])))
          << size << " rows, number " << i;
    }
  }
}

}  // namespace
}  // namespace kriger::gp
