"""Instruments: a model or an observation to a data vector."""
