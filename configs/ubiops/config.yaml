# A UbiOps experiment: one train() function, and named runs to compare.
#
#   kriger run config.yaml
#   kriger enqueue ubiops --file runs.yaml
#   kriger watch ubiops
#   kriger trials ubiops

name: ubiops
hyperparameters:
  goal: MINIMIZE
  hyperparameterMetricTag: val_mse
  maxParallelTrials: 2
job:
  function: train.py
  inputs: {training_data: data/few.csv}
  fixedParams: {degree: 1, epochs: 300}
