"""Models that scikit-learn trains for each trial, on data that it ships.

The data are small because each task is evaluated thousands of times.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import datasets, ensemble, linear_model, neighbors, svm, tree
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale

from quality.space import Parameter, Params, Space
from quality.tasks.task import Outcome, Task


def _held_out(
    space: Space, make: Callable[[Params], Any], x: Any, y: Any, train_size: int
) -> Task:
    """One minus the model's score on the rest: its error rate, or 1 - R²."""
    x_train, x_test, y_train, y_test = train_test_split(
        x, y, train_size=train_size, random_state=0
    )

    def evaluate(params: Params, random: np.random.Generator) -> Outcome:
        loss = 1 - float(make(params).fit(x_train, y_train).score(x_test, y_test))
        return Outcome(loss, loss)

    return Task(space, evaluate, ceiling=1)


def support_vectors() -> Task:
    """Support vector regression on Friedman's first function."""
    space = (
        Parameter("C", 1e-3, 1e3, log=True),
        Parameter("gamma", 1e-5, 10, log=True),
        Parameter("epsilon", 1e-4, 1, log=True),
    )
    x, y = datasets.make_friedman1(500, noise=0.5, random_state=0)
    return _held_out(space, lambda p: svm.SVR(**p), scale(x), scale(y), 150)


def boosting() -> Task:
    """Gradient boosting on the diabetes data."""
    space = (
        Parameter("learning_rate", 1e-3, 2, log=True),
        Parameter("n_estimators", 5, 60, log=True, whole=True),
        Parameter("max_depth", 1, 8, whole=True),
        Parameter("min_samples_leaf", 1, 60, log=True, whole=True),
        Parameter("subsample", 0.2, 1),
        Parameter("max_features", 0.1, 1),
    )
    x, y = datasets.load_diabetes(return_X_y=True)
    return _held_out(
        space,
        lambda p: ensemble.GradientBoostingRegressor(random_state=0, **p),
        x,
        y,
        220,
    )


def _classifier(params: Params) -> Any:
    settings = {name: value for name, value in params.items() if name != "family"}
    if params["family"] == "svm":
        return svm.SVC(**settings)
    if params["family"] == "neighbours":
        return neighbors.KNeighborsClassifier(**settings)
    if params["family"] == "tree":
        return tree.DecisionTreeClassifier(random_state=0, **settings)
    return linear_model.RidgeClassifier(**settings)


def model_families() -> Task:
    """A choice between four families of classifier on the digits data."""
    in_svm, in_tree = ("family", ("svm",)), ("family", ("tree",))
    in_neighbours = ("family", ("neighbours",))
    space = (
        Parameter("family", choices=("tree", "ridge", "neighbours", "svm")),
        Parameter("C", 1e-3, 1e3, log=True, when=in_svm),
        Parameter("kernel", choices=("sigmoid", "poly", "rbf"), when=in_svm),
        Parameter("gamma", 1e-5, 10, log=True, when=in_svm),
        Parameter("degree", 1, 5, whole=True, when=("kernel", ("poly",))),
        Parameter("n_neighbors", 2, 60, log=True, whole=True, when=in_neighbours),
        Parameter("weights", choices=("uniform", "distance"), when=in_neighbours),
        Parameter("max_depth", 1, 20, whole=True, when=in_tree),
        Parameter("min_samples_leaf", 1, 30, log=True, whole=True, when=in_tree),
        Parameter("alpha", 1e-4, 1e4, log=True, when=("family", ("ridge",))),
    )
    x, y = datasets.load_digits(return_X_y=True)
    return _held_out(space, _classifier, x[::2] / 16, y[::2], 200)
