"""This process's part in a job that mpirun or srun started."""

import multiprocessing
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from lyre import _native

_IMPORTING_PROCESS = os.getpid()


class World(NamedTuple):
    """This process is `rank`, from 0, of `size` processes."""

    rank: int
    size: int


ALONE = World(rank=0, size=1)


def is_worker() -> bool:
    """Whether this process is one of a pool's, such as joblib's."""
    return multiprocessing.parent_process() is not None or os.getpid() != _IMPORTING_PROCESS


def world() -> World:
    """This process's place among those that mpirun or srun started.

    With several, the first call starts MPI, so all of them must make it. A process that runs by itself, or as
    a worker of a pool, is rank 0 of 1.
    """
    # A worker inherits its parent's launcher variables, but is no rank.
    return ALONE if is_worker() else World(*_native.join_job())


def for_training(distributed: bool) -> World:
    otherwise = "To train on this process alone, set distributed=False."
    try:
        job = world() if distributed else ALONE
    except _native.InputError as error:
        raise _native.InputError(f"{error}. {otherwise}") from None
    if job.size > 1 and threading.current_thread() is not threading.main_thread():
        raise _native.InputError(f"the ranks train together from their main threads only. {otherwise}")
    return job


@contextmanager
def agreed(job: World) -> Iterator[None]:
    """If the block raises on any rank, it raises on all, so that none is left waiting."""
    if job.size == 1:
        yield
        return
    try:
        yield
    except Exception as error:
        with suppress(_native.InputError):
            _native.agree(f"rank {job.rank}: {error}".encode(errors="replace").decode())
        raise
    _native.agree("")
