"""The model against scikit-learn's GaussianProcessRegressor."""

import os
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from support.paths import BUILD_DIR

VARIANCE = 1.7

# An empty KRIGER_CPU counts as unset, which picks the fastest path.
pytestmark = pytest.mark.parametrize("cpu", ["", "plain"], ids=["default", "plain"])


def ours(cpu, lengthscales, inputs, noise, targets, points, categorical=0):
    lists = [[VARIANCE], lengthscales, inputs, noise, targets, points]
    text = "\n".join(
        " ".join(map(repr, [np.size(numbers), *np.ravel(numbers).tolist()]))
        for numbers in lists
    )
    output = subprocess.check_output(
        [BUILD_DIR / "tests/gp_probe", str(len(lengthscales) - categorical)],
        input=text,
        env={**os.environ, "KRIGER_CPU": cpu},
        text=True,
    )
    rows = [np.array(line.split(), dtype=float) for line in output.splitlines()]
    return SimpleNamespace(
        likelihood=rows[0][0],
        gradient=np.append(rows[0][1], rows[1]),
        means=rows[2],
        variances=rows[3],
    )


def theirs(lengthscales, inputs, noise, targets, points):
    kernel = ConstantKernel(VARIANCE) * Matern(lengthscales, nu=2.5)
    # scikit-learn has no constant mean, so it gets what that leaves.
    weights = np.linalg.solve(kernel(inputs) + np.diag(noise), np.ones(len(inputs)))
    constant = weights @ targets / weights.sum()
    model = GaussianProcessRegressor(kernel, alpha=noise, optimizer=None)
    model.fit(inputs, targets - constant)
    means, deviations = model.predict(points, return_std=True)
    likelihood, gradient = model.log_marginal_likelihood(kernel.theta, True)
    return SimpleNamespace(
        likelihood=likelihood,
        gradient=gradient,
        means=means + constant,
        variances=deviations**2,
    )


def sample(size, dimensions, noise_level):
    random = np.random.default_rng(size)
    inputs = random.random((size, dimensions))
    return (
        random.uniform(0.2, 0.6, dimensions) * np.sqrt(dimensions),
        inputs,
        noise_level * random.uniform(1, 3, size),
        3 + np.sin(5 * inputs).sum(axis=1),
        np.vstack([random.random((36, dimensions)), inputs[:1]]),
    )


def assert_same_posterior(actual, expected):
    assert_allclose(actual.means, expected.means, rtol=0, atol=1e-8)
    assert_allclose(actual.variances, expected.variances, rtol=0, atol=1e-10)


@pytest.mark.parametrize("noise_level", [1e-6, 0.05])
@pytest.mark.parametrize(
    ("size", "dimensions"), [(1, 1), (7, 2), (8, 3), (61, 1), (200, 8), (403, 20)]
)
def test_posterior_and_likelihood(cpu, size, dimensions, noise_level):
    problem = sample(size, dimensions, noise_level)
    actual, expected = ours(cpu, *problem), theirs(*problem)
    assert_same_posterior(actual, expected)
    assert actual.likelihood == pytest.approx(expected.likelihood, rel=1e-8)
    assert_allclose(actual.gradient, expected.gradient, rtol=1e-6, atol=1e-7)


def test_a_category_acts_as_its_one_hot_code(cpu):
    _, inputs, noise, targets, points = sample(50, 3, 0.01)
    for rows in (inputs, points):
        rows[:, 2] = np.floor(4 * rows[:, 2])

    def one_hot(rows):
        # Two different codes are then 1 apart.
        codes = np.eye(4)[rows[:, 2].astype(int)] / np.sqrt(2)
        return np.hstack([rows[:, :2], codes])

    assert_same_posterior(
        ours(cpu, [0.4, 0.7, 1.3], inputs, noise, targets, points, categorical=1),
        theirs(
            [0.4, 0.7, *[1.3] * 4], one_hot(inputs), noise, targets, one_hot(points)
        ),
    )


def test_a_pending_input_acts_as_a_result_at_its_posterior_mean(cpu):
    lengthscales, inputs, noise, targets, points = sample(30, 3, 0.01)
    finished = targets[:21]
    believed = theirs(lengthscales, inputs[:21], noise[:21], finished, inputs[21:])
    assert_same_posterior(
        ours(cpu, lengthscales, inputs, noise, finished, points),
        theirs(lengthscales, inputs, noise, np.r_[finished, believed.means], points),
    )
