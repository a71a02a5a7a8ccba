"""A simulator draws parameters and returns what the instrument would have measured. Begin with `parts`."""
