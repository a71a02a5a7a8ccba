"""When the page changes: on its own turn, once it has loaded, and once for any number of requests."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from panel.io.state import set_curdoc

from ..state.memory import release_memory


class Pacer:
    def __init__(self, document: Any) -> None:
        self._document, self._loop = document, document.session_context.server_context.application_context.io_loop
        self._changes: deque[Callable[[], object]] = deque()
        self._refresh: Callable[[], None] | None = None
        self._is_due = False

    def begin(self, refresh: Callable[[], None]) -> None:
        """Call it when the page has loaded: Panel drops what changes between the page's first copy and then."""
        self._refresh = refresh
        self.wake()

    def end(self) -> None:
        self._refresh = None
        self._changes.clear()
        self._loop.call_later(1, release_memory)  # Panel puts off collecting for as long as tabs keep closing

    def schedule(self, change: Callable[[], object]) -> None:
        """From any thread. Changes run in order, and a refresh follows them."""
        self._changes.append(change)
        self.wake()

    def wake(self) -> None:
        if self._refresh and not self._is_due:
            self._is_due = True
            self._loop.add_callback(self._ask_for_turn)

    def _ask_for_turn(self) -> None:
        with suppress(AttributeError):  # the tab has been closed, and its document taken apart
            self._document.add_next_tick_callback(self._take_turn)

    def _take_turn(self) -> None:
        self._document.hold("combine")
        try:
            with set_curdoc(self._document):
                self._apply_changes()
                if self._refresh:
                    self._refresh()
        finally:
            self._document.unhold()

    def _apply_changes(self) -> None:
        try:
            while self._changes:
                self._changes.popleft()()
        finally:
            self._is_due = False
            if self._changes:
                self.wake()
