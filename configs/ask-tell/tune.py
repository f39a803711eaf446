"""Tunes a support vector machine by ask and tell.

Several copies at once share the study, and after Ctrl-C another run carries on.
"""

from pathlib import Path

from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import kriger


def main() -> None:
    x, y = load_wine(return_X_y=True)
    config = Path(__file__).with_name("config.yaml")
    study = kriger.Client().create_study(config, exist_ok=True)

    while trial := study.ask():
        with trial:
            model = make_pipeline(StandardScaler(), SVC(**trial.params))
            trial.report({"accuracy": cross_val_score(model, x, y).mean()})
        print(trial)

    print("best:", study.best())


if __name__ == "__main__":
    main()
