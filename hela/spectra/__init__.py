"""Observed spectra: reading, units, photometry and resampling."""
