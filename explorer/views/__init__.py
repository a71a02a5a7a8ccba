"""The main area, one module a view."""
