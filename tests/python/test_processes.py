"""Threads, signals, forks and ranks."""

import io
import os
import re
import signal
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import lyre
from lyre._listener import Listener

PREAMBLE = """
import numpy as np
import lyre

def documents(seed):
    return np.random.default_rng(seed).poisson(1, (40, 30))

def small(**parameters):
    return lyre.LDA(**{"n_components": 3, "max_iter": 10, "n_jobs": 1, "device": "cpu"} | parameters)
"""


def test_another_thread_runs_during_fit_and_ctrl_c_ends_it(themed, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)
    steps = threading.Semaphore(0)
    monkeypatch.setattr(Listener, "step", lambda _, iteration, *rest: iteration == 3 and steps.release())

    def interrupt_once_training():
        steps.acquire(timeout=60)
        os.kill(os.getpid(), signal.SIGINT)

    # A shell starts its background jobs with the signal ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    model = lyre.LDA(3, max_iter=10**9, n_jobs=1)
    try:
        for output in None, tmp_path / "run":
            threading.Thread(target=interrupt_once_training).start()
            with pytest.raises(KeyboardInterrupt):
                model.fit(themed[0], output=output)
            assert list(tmp_path.iterdir()) == ([output] if output else [])
    finally:
        monkeypatch.undo()
        signal.signal(signal.SIGINT, handler)
    stopped_at = (tmp_path / "run/trace.csv").read_text().count("\n") - 1
    model.set_params(max_iter=stopped_at + 2).fit(themed[0], output=tmp_path / "run")
    assert list(model.trace_["iteration"]) == [stopped_at + 1, stopped_at + 2]


def test_threads_may_fit_at_once(themed):
    def fit(_):
        return (
            lyre.LDA(3, max_iter=20, n_jobs=1, device="cpu", random_state=0).fit_transform(themed[0]).tolist()
        )

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(fit, range(3))) == [fit(0)] * 3


def test_progress_is_shown_to_a_terminal_or_on_request(themed, capfd, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    model = lyre.LDA(3, max_iter=10, n_jobs=1).fit(themed[0])
    assert capfd.readouterr() == ("", "")
    model.set_params(verbose=True).fit(themed[0])
    said = capfd.readouterr().err
    assert "read 90 documents" in said and re.search(r"iteration 10/10 .* loglik/token", said)
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    model.set_params(verbose="auto").fit(themed[0])
    assert re.fullmatch(r"\[#+\] 10/10 .*\n", terminal.getvalue().split("\r")[-1])


def test_one_process_loads_no_mpi_and_may_fork_after_using_threads(script):
    script(f"""{PREAMBLE}
import multiprocessing, pathlib
model = small(n_jobs=2).fit(documents(0))
assert lyre.world() == (0, 1)
assert "libmpi" not in pathlib.Path("/proc/self/maps").read_text()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert np.array_equal(pool.apply(model.transform, [documents(1)]), model.transform(documents(1)))
""")


def test_ranks_train_one_model_on_their_own_shards(script):
    pytest.importorskip("mpi4py")
    script(
        f"""{PREAMBLE}
rank, size = lyre.world()
from mpi4py import MPI
import concurrent.futures
import joblib

def refusal(model, X):
    try:
        model.fit(X)
    except ValueError as error:
        return str(error)

assert (rank, size) == (MPI.COMM_WORLD.rank, 2)
own = documents(rank)
model = small(topic_word_prior=1).fit(own)
assert np.allclose(model.components_.sum(axis=0), (documents(0) + documents(1)).sum(axis=0) + 3)
assert np.array_equal(*MPI.COMM_WORLD.allgather(model.components_))
model.save("saved.lyre")
assert np.array_equal(*MPI.COMM_WORLD.allgather(lyre.PLSI(3, max_iter=5).fit(own).components_))

assert "NaN" in refusal(small(), own * (np.nan if rank == 1 else 1))
assert "topics: 3" in refusal(small(n_components=2 + rank), own)
assert "same vocabulary" in refusal(small(), own[:, rank:])
with concurrent.futures.ThreadPoolExecutor() as pool:
    assert "distributed=False" in pool.submit(refusal, small(), own).result()
assert small().fit(own[: 40 * rank]).n_iter_ == 10
assert set(small().fit([["a", "b"], [f"only{{rank}}"]]).words_) == {{"a", "b", "only0", "only1"}}
if rank == 0:
    assert np.isclose(small(distributed=False, topic_word_prior=1).fit(own).components_.sum(), own.sum() + 90)
    assert joblib.Parallel(2)([joblib.delayed(small().fit)(own)])[0].n_iter_ == 10
""",
        ranks=2,
    )


def test_a_rank_that_fails_by_itself_ends_the_job(script):
    source = f"{PREAMBLE}\nassert lyre.world().rank == 0, 'no shard here'\nsmall().fit(documents(0))"
    assert "no shard here" in script(source, ranks=2, status=1).stderr
