"""A whole catalogue of spectra on a few shared forests. Begin with `retrieve_catalogue`."""

from hela.batch.run import retrieve_catalogue

__all__ = ["retrieve_catalogue"]
