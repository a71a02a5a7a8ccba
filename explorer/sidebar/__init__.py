"""The controls, one module a section."""
