"""Local worker processes, of which one may die without taking the others' jobs with it."""

import contextlib
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from multiprocessing.connection import Connection
from typing import Any


class WorkerDied(RuntimeError):
    """The process that ran a job ended before the job did."""


class Workers(ThreadPoolExecutor):
    """Like `ProcessPoolExecutor`, but a dead process fails its own job only, and is replaced.

    Each thread of the pool hands its jobs to a process of its own.
    """

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._workers: dict[int, _Worker] = {}  # By thread.
        self._guard = threading.Lock()
        self._stopped = False

    def submit[**P, T](self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return super().submit(self._relay, partial(fn, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """With `cancel_futures`, or without `wait`, the jobs that are running are ended too."""
        super().shutdown(wait and not cancel_futures, cancel_futures=cancel_futures)
        with self._guard:
            self._stopped = True
            for worker in self._workers.values():
                worker.process.kill()
        super().shutdown(wait)

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self.shutdown(cancel_futures=error is not None)

    def _relay(self, job: Callable[[], Any]) -> Any:
        thread = threading.get_ident()
        with self._guard:
            if self._stopped:
                raise WorkerDied("the workers were shut down")
            if thread not in self._workers or not self._workers[thread].process.is_alive():
                self._workers[thread] = _Worker()
            worker = self._workers[thread]
        return worker.run(job)


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")  # Forking beside threads can deadlock.
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()

    def run(self, job: Callable[[], Any]) -> Any:
        try:
            self.pipe.send(job)
            failed, value = self.pipe.recv()
        except EOFError, OSError:
            self.process.join()
            raise WorkerDied(f"its worker ended with code {self.process.exitcode}") from None
        if failed:
            raise value
        return value


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.set_threshold(200_000)  # Atoms by the million, and hardly a cycle among them.
    with contextlib.suppress(EOFError, OSError):
        while True:
            job = pipe.recv()
            try:
                answer = False, job()
            except Exception as error:
                answer = True, error
            pipe.send(answer)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
