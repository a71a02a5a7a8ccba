"""Giving memory back, so that a server that runs for weeks does not creep."""

import ctypes
import gc
import sys
from contextlib import suppress


def release_memory() -> None:
    """A closed tab's forests hang in cycles."""
    gc.collect()
    trim_heap()


def trim_heap() -> None:
    """glibc keeps what each short-lived thread has freed."""
    if sys.platform == "linux":
        with suppress(AttributeError):  # another C library
            ctypes.CDLL(None).malloc_trim(0)
