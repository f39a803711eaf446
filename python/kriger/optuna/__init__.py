"""Kriger's optimizer as a sampler for Optuna.

study = optuna.create_study(sampler=kriger.optuna.KrigerSampler(trials=50))
"""

from kriger.optuna._sampler import KrigerSampler

__all__ = ["KrigerSampler"]
