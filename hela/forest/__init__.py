"""A multi-output regression forest with full-leaf posteriors. It knows no astronomy."""

from hela.forest.estimator import Forest

__all__ = ["Forest"]
