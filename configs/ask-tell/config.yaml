# With no job, Kriger launches nothing: tune.py asks for trials and runs them.
#
#   python tune.py

name: wine-svm
hyperparameters:
  goal: MAXIMIZE
  hyperparameterMetricTag: accuracy
  maxTrials: 25
  params:
  - {parameterName: C, type: DOUBLE, minValue: 1e-2, maxValue: 1e3, scaleType: UNIT_LOG_SCALE}
  - {parameterName: gamma, type: DOUBLE, minValue: 1e-4, maxValue: 10, scaleType: UNIT_LOG_SCALE}
