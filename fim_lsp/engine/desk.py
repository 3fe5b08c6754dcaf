"""Decides whose task runs: that of the window being typed in, then the others, then idle work."""

from dataclasses import dataclass
from itertools import count
from threading import Condition

from fim_lsp.engine.interface import Task


@dataclass(eq=False)
class Job:
    window: int
    order: int
    # None: the window has closed.
    task: Task | None
    arrival: int
    # It has given way once. Otherwise windows that all type could keep it from ever ending.
    patient: bool = True

    @property
    def urgency(self) -> tuple[bool, int]:
        return not (self.task and self.task.background), self.arrival


class Desk:
    """Holds each window's latest order. The model's thread takes them; another brings them."""

    def __init__(self) -> None:
        self._jobs: dict[int, Job] = {}
        self._arrivals = count()
        self._changed = Condition()

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def put(self, window: int, order: int, task: Task | None) -> None:
        with self._changed:
            self._jobs[window] = Job(window, order, task, next(self._arrivals))
            self._changed.notify()

    def withdraw(self, window: int) -> None:
        with self._changed:
            self._jobs.pop(window, None)

    def take(self) -> Job:
        """It stays on the desk until it is finished."""
        with self._changed:
            self._changed.wait_for(lambda: self._jobs)
            return max(self._jobs.values(), key=lambda job: job.urgency)

    def finish(self, job: Job) -> None:
        with self._changed:
            if self._jobs.get(job.window) is job:
                del self._jobs[job.window]

    def must_yield(self, job: Job) -> bool:
        with self._changed:
            if self._jobs.get(job.window) is not job:
                return True
            wanted = (other for other in self._jobs.values() if other.task and other.urgency[0])
            outranked = any(other.urgency > job.urgency for other in wanted)
            return outranked and (job.patient or not job.urgency[0])
