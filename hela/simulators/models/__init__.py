"""Models: parameters to flux or to transit depth."""
