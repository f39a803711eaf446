# A neural network on scikit-learn's handwritten digits. scripts/demo runs this.
#
#   kriger run config.yaml

name: digits
trainingInput:
  hyperparameters:
    goal: MAXIMIZE
    hyperparameterMetricTag: val_accuracy
    maxTrials: 24
    maxParallelTrials: 2
    enableTrialEarlyStopping: true
    params:
    - parameterName: lr
      type: DOUBLE
      minValue: 1e-5
      maxValue: 1
      scaleType: UNIT_LOG_SCALE
    - parameterName: l2
      type: DOUBLE
      minValue: 1e-6
      maxValue: 10
      scaleType: UNIT_LOG_SCALE
    - parameterName: hidden-units
      type: INTEGER
      minValue: 8
      maxValue: 256
      scaleType: UNIT_LOG_SCALE
    - parameterName: activation
      type: CATEGORICAL
      categoricalValues: [relu, tanh, logistic]
job:
  command: [python, train.py, "--model-dir={trial.modelDir}"]
