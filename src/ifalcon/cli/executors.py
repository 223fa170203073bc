"""The options that say where jobs run."""

import contextlib
import logging
from collections.abc import Iterator
from concurrent.futures import Executor

import click

from ifalcon.cli.console import say
from ifalcon.errors import InputError, needs_extra

_PATIENCE = 10  # Seconds for a scheduler to answer.

jobs = click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Use N processes.")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Use a Dask cluster.")


@contextlib.contextmanager
def executor_for(jobs: int | None, scheduler: str | None) -> Iterator[Executor | None]:
    """Yield the executor that the options ask for, if they ask for one."""
    if jobs and scheduler is not None:
        raise click.UsageError("Give --jobs or --scheduler, not both.")
    if scheduler is not None:
        with _cluster(scheduler) as executor:
            yield executor
    elif jobs:
        from ifalcon.jobs.workers import Workers

        workers = Workers(jobs)
        try:
            yield workers
        finally:
            workers.shutdown(cancel_futures=True)
    else:
        yield None


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    hint = "give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786"
    if not address.strip():
        raise InputError("the scheduler's address is empty", hint=hint)
    # No other process can be reached that way, and Dask would ask a public host for our address.
    if address.startswith("inproc://"):
        raise InputError(f"{address} is an address within one process", hint=hint)
    with needs_extra("dask"):
        from distributed import Client
        from distributed.utils import silence_logging_cmgr
    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot reach a scheduler at {address}: {error}", hint=hint) from None
    try:
        if not client.nthreads():
            say(f"{address} has no workers yet: waiting for one")
        yield client.get_executor(pure=False)  # Or a second try would get the first one's failure.
    finally:
        # Closing while it tries to reach a dead scheduler logs a traceback.
        with silence_logging_cmgr(logging.CRITICAL):
            client.close()
