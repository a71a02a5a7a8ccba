"""Model grids: the file format, lookup, interpolation, downloads and importers."""
