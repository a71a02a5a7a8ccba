"""Estimators turn simulations into posterior samples: the forest, nested sampling and the networks."""
