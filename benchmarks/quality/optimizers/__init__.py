"""The optimizers that are compared, each behind `optimizer.Optimizer`."""
