"""Bokeh calls this when the server starts."""

import gc
from importlib import import_module
from typing import Any


def on_server_loaded(server_context: Any) -> None:
    """Import the app now, so that the first visitor does not wait for it."""
    import_module(".app", __package__)
    gc.freeze()  # each closed tab sets off a collection, which need not walk the libraries
