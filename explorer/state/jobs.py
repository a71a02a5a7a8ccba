"""Long work in threads, so that the page stays alive, with progress and a way to stop it."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from hela.errors import InputError

from .memory import trim_heap

Schedule = Callable[[Callable[[], object]], None]
"""Runs a function later, on the thread that owns the page."""

_SECONDS_BETWEEN_REPORTS = 0.15
_log = logging.getLogger(__name__)


class StoppedError(Exception):
    """Raised inside a job that has been stopped, to unwind it."""


class Job:
    def __init__(self, jobs: "Jobs", stage: str) -> None:
        self.stage, self.fraction, self.is_stopped = stage, 0.0, False
        self._jobs, self._reported = jobs, 0.0

    def progress(self, stage: str, fraction: float) -> None:
        """An engine's `Progress`."""
        if self.is_stopped:
            raise StoppedError
        is_due = stage != self.stage or time.monotonic() > self._reported + _SECONDS_BETWEEN_REPORTS
        self.stage, self.fraction = stage, fraction
        if is_due:
            self._reported = time.monotonic()
            self.publish(self._jobs.on_change)

    def publish(self, change: Callable[..., None], *arguments: Any) -> None:
        """Hand a change to the page's thread. It is dropped if the job has been stopped by then."""
        if not self.is_stopped:
            self._jobs.schedule(lambda: None if self.is_stopped else change(*arguments))


class Jobs:
    """One visitor's running jobs, by name."""

    def __init__(self, schedule: Schedule, on_change: Callable[[], None], on_problem: Callable[[str], None]) -> None:
        self.schedule, self.on_change, self._on_problem = schedule, on_change, on_problem
        self.running: dict[str, Job] = {}

    def start(self, name: str, work: Callable[[Job], None], stage: str = "Starting") -> None:
        """It replaces the running job of that name."""
        self.stop(name)
        job = self.running[name] = Job(self, stage)
        threading.Thread(target=self._run, args=(name, job, work), name=f"hela-{name}", daemon=True).start()
        self.on_change()

    def stop(self, *names: str) -> None:
        """These, or else all."""
        for name in names or list(self.running):
            if job := self.running.pop(name, None):
                job.is_stopped = True
                self.on_change()

    def _run(self, name: str, job: Job, work: Callable[[Job], None]) -> None:
        try:
            work(job)
        except StoppedError:
            return
        except InputError as problem:
            job.publish(self._on_problem, str(problem))
        except Exception as fault:
            _log.exception("The job %s failed", name)
            cause = getattr(fault, "strerror", None) or type(fault).__name__
            job.publish(self._on_problem, f"That failed unexpectedly ({cause}). The server's log has the details.")
        job.publish(self.stop, name)
        if name in ("train", "compare"):
            trim_heap()
