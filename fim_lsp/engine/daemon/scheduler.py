"""Decides whose task runs: that of the client being typed in, then the others, then idle work."""

from dataclasses import dataclass
from itertools import count
from threading import Condition

from fim_lsp.engine.interface import Lane, Request


@dataclass(eq=False)
class Job:
    client: int
    order: int
    # None: the client has closed.
    request: Request | None
    lane: Lane
    arrival: int
    # It has given way once. Otherwise clients that all type could keep it from ever ending.
    patient: bool = True

    @property
    def urgency(self) -> tuple[bool, int]:
        return self.lane == "waited", self.arrival


class Scheduler:
    """Holds each client's latest order. The model's thread takes them; another brings them."""

    def __init__(self) -> None:
        self._jobs: dict[int, Job] = {}
        self._arrivals = count()
        self._changed = Condition()

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def put(self, client: int, order: int, request: Request | None, lane: Lane = "waited") -> None:
        with self._changed:
            self._jobs[client] = Job(client, order, request, lane, next(self._arrivals))
            self._changed.notify()

    def withdraw(self, client: int) -> None:
        with self._changed:
            self._jobs.pop(client, None)

    def take(self) -> Job:
        """It stays on the scheduler until it is finished."""
        with self._changed:
            self._changed.wait_for(lambda: self._jobs)
            return max(self._jobs.values(), key=lambda job: job.urgency)

    def finish(self, job: Job) -> None:
        with self._changed:
            if self._jobs.get(job.client) is job:
                del self._jobs[job.client]

    def must_yield(self, job: Job) -> bool:
        with self._changed:
            if self._jobs.get(job.client) is not job:
                return True
            wanted = (other for other in self._jobs.values() if other.request and other.urgency[0])
            outranked = any(other.urgency > job.urgency for other in wanted)
            return outranked and (job.patient or not job.urgency[0])
