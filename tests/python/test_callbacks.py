"""The callbacks, in the real training libraries."""

import pytest

from support.paths import ROOT, TOOLS
from support.sweeps import create_study

PYTHON = TOOLS / "trainers/bin/python"
pytestmark = pytest.mark.skipif(
    not PYTHON.exists(), reason="scripts/setup needs micromamba for them"
)

# Each defines train(callback), which would take 50 steps and returns how many it took.
KERAS = """
import keras, numpy
from kriger.keras import KrigerCallback
def train(callback):
    model = keras.Sequential([keras.layers.Dense(1)])
    model.compile(keras.optimizers.SGD(0.0), "mse")
    data = numpy.ones((4, 2)), numpy.ones(4)
    fit = model.fit(*data, validation_data=data, epochs=50, callbacks=[callback])
    return len(fit.epoch)
"""
XGBOOST = """
import numpy, xgboost
from kriger.xgboost import KrigerCallback
def train(callback):
    data = xgboost.DMatrix(numpy.eye(4), numpy.arange(4))
    xgboost.cv({"eta": 0}, data, 1, nfold=2, callbacks=[callback], as_pandas=False)
    evals = [(data, "val")]
    model = xgboost.train({"eta": 0}, data, 50, evals=evals, callbacks=[callback])
    return model.num_boosted_rounds()
"""
LIGHTNING = """
import lightning, torch
from kriger.lightning import KrigerCallback
class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(1))
    def training_step(self, batch):
        return self.weight.sum()
    def validation_step(self, batch):
        self.log("val_loss", self.weight.sum(), batch_size=1)
    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.0)
def train(callback):
    trainer = lightning.Trainer(
        max_epochs=50, callbacks=[callback], accelerator="cpu",
        logger=False, enable_checkpointing=False,
    )
    data = torch.utils.data.DataLoader([1])
    trainer.fit(Model(), data, data)
    return trainer.global_step
"""
TRANSFORMERS = """
import transformers
from kriger.transformers import KrigerCallback
def train(callback):
    config = transformers.GPT2Config(vocab_size=4, n_embd=4, n_layer=1, n_head=1)
    model = transformers.GPT2LMHeadModel(config)
    data = [{"input_ids": [1, 2], "labels": [1, 2]}]
    args = transformers.TrainingArguments(
        "out", max_steps=50, learning_rate=0, eval_strategy="steps", eval_steps=1,
        save_strategy="no", report_to=[], use_cpu=True, disable_tqdm=True,
    )
    trainer = transformers.Trainer(
        model, args, train_dataset=data, eval_dataset=data, callbacks=[callback]
    )
    return trainer.train().global_step
"""
CHECK = """
import kriger
with kriger.Client().get_study("s").ask() as trial:
    steps = train(KrigerCallback())
assert trial.state == "STOPPED", trial.reason
assert 3 <= steps < 10, steps
assert list(trial.curves()[METRIC]) == list(range(1, steps + 1)), trial.curves()
"""


@pytest.mark.parametrize(
    ("script", "metric"),
    [
        (KERAS, "val_loss"),
        (XGBOOST, "val-rmse"),
        (LIGHTNING, "val_loss"),
        (TRANSFORMERS, "eval_loss"),
    ],
    ids=["keras", "xgboost", "lightning", "transformers"],
)
def test_it_reports_each_step_and_stops_a_fit_that_is_stuck(kriger, script, metric):
    create_study(
        kriger,
        hyperparameterMetricTag=metric,
        earlyStopping={"rule": "PATIENCE", "patience": 3},
    )
    env = {
        "PYTHONPATH": ROOT / "python",
        "KERAS_BACKEND": "torch",
        "KERAS_HOME": kriger.folder,
        "HF_HUB_OFFLINE": 1,
        "HF_HUB_DISABLE_TELEMETRY": 1,
        "OMP_NUM_THREADS": 1,
    }
    code = script + CHECK.replace("METRIC", repr(metric))
    kriger.run([PYTHON, kriger.write("fit.py", code)], env=env)
