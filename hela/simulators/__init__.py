"""Simulators draw parameters and return what the instrument would have measured."""
