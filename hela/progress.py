"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with the current stage and its finished fraction. An exception raised in it stops the work."""


def silent(stage: str, fraction: float) -> None:
    """Report to nobody."""
