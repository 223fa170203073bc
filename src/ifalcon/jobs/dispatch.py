"""Running jobs so that one which fails, or kills its worker, costs no other."""

import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from functools import partial
from itertools import islice
from queue import SimpleQueue
from typing import NamedTuple, Self

from ifalcon.jobs.workers import Workers

_WINDOW = 512  # Jobs handed over at a time, since each holds its input in memory.

TURN = threading.RLock()
"""Jobs in one process take turns. They share its caches, and each has a clock of its own."""


class Lost(NamedTuple):
    """Stands for the result of a job that gave none."""

    reason: str


class Dispatcher:
    """Hands jobs to an executor, or with none runs them here. It never shuts the executor down."""

    def __init__(self, executor: Executor | None) -> None:
        self._executor = executor
        self._spare: Workers | None = None
        self._given_up = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._spare:
            self._spare.shutdown(cancel_futures=True)

    def submit[T](self, job: Callable[[], T]) -> Future[T]:
        """Start a job. Whatever goes wrong is found in the future."""
        future = Future[T]()
        if self._given_up:
            future.cancel()
            return future
        try:
            if self._executor:
                return (self._spare or self._executor).submit(partial(_in_turn, job))
            future.set_result(_in_turn(job))
        except Exception as error:
            if isinstance(error, BrokenExecutor) and self._executor and not self._spare:
                self._replace_executor()
                return self.submit(job)
            future.set_exception(error)
        return future

    def run[K, T](self, jobs: Iterable[tuple[K, Callable[[], T]]]) -> Generator[tuple[K, T | Lost]]:
        """Yield each job's key with its result, as they finish.

        A job that fails gets a second try at the end, alone: a scheduler cannot tell which of a
        dead worker's jobs was to blame.
        """
        waiting, suspects = iter(jobs), []
        window = _WINDOW if self._executor else 1
        running: dict[Future[T], tuple[K, Callable[[], T]]] = {}
        finished = SimpleQueue[Future[T]]()

        def start(key: K, job: Callable[[], T]) -> None:
            running[future := self.submit(job)] = key, job
            future.add_done_callback(finished.put)

        def take() -> tuple[K, Callable[[], T], Future[T]]:
            future = next(iter(running)) if self._given_up else finished.get()
            if future.cancelled():
                self.give_up()
            return *running.pop(future), future

        try:
            while True:
                for key, job in islice(waiting, window - len(running)):
                    start(key, job)
                if not running:
                    break
                key, job, future = take()
                final = self._given_up or not self._executor
                if not isinstance(result := _outcome(future), Lost) or final:
                    yield key, result
                elif isinstance(future.exception(), BrokenExecutor):
                    self._replace_executor()
                    start(key, job)
                else:
                    suspects.append((key, job))
            for key, job in suspects:
                start(key, job)
                yield key, _outcome(take()[2])
        finally:
            for future in running:
                future.cancel()

    def give_up(self) -> None:
        """Use the executor no more, since it has cancelled a job of its own accord.

        Dask does so when its scheduler is gone, and then takes jobs that it never finishes.
        """
        self._given_up = True

    def withdraw[T](self, future: Future[T]) -> None:
        """Cancel a job that is no longer needed, where that is safe.

        Dask logs an error if a job is cancelled just as it finishes.
        """
        if isinstance(self._executor, ThreadPoolExecutor | ProcessPoolExecutor):
            future.cancel()

    def _replace_executor(self) -> None:
        """One dead process ends a `ProcessPoolExecutor` for good, so as many of ours take over."""
        self._spare = self._spare or Workers(getattr(self._executor, "_max_workers", 1))


def _outcome[T](future: Future[T]) -> T | Lost:
    if future.cancelled() or not future.done():
        return Lost("the executor was shut down, or lost its scheduler")
    if (error := future.exception()) is not None:
        return Lost(f"{type(error).__name__}: {error}")
    return future.result()


def _in_turn[T](job: Callable[[], T]) -> T:
    with TURN:
        return job()
