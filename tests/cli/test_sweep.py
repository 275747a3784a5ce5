"""A sweep's scores, and its runs at once."""

import itertools
import signal
import subprocess
import time

import numpy as np
import pytest
from runs import export_state, random_corpus, record, results, table


def test_the_scores_follow_their_definitions(lyre, tmp_path):
    settings = [*random_corpus(tmp_path), "train.iterations=20", "corpus.held_out=corpus.txt", "output=all"]
    lyre("sweep", *settings, "--topics", "1,7", "--seeds", "1")
    header, *rows = table(tmp_path / "all/sweep.tsv")
    one, seven = (dict(zip(header, row, strict=True)) for row in rows)
    assert (float(one["arun"]), one["cao_juan"]) == (0, "")

    state = export_state(lyre, "all/k7-seed1", "--keep-word-ids")
    by_word = state.counts(state.words, 80).T
    by_document = state.counts(state.documents, 60)
    phi, theta = (x / x.sum(axis=1, keepdims=True) for x in (by_word + state.beta, by_document + state.alpha))
    a, b = (np.sort(x / x.sum()) for x in (np.linalg.svd(phi)[1], by_document.sum(axis=1) @ theta))
    unit = phi / np.linalg.norm(phi, axis=1, keepdims=True)
    holds = np.zeros((60, 80), dtype=int)
    holds[state.documents, state.words] = 1
    both = holds.T @ holds
    tops = [[word for word in np.argsort(-row, kind="stable")[:20] if row[word]] for row in by_word]
    coherence = [
        np.mean([np.log((both[x, y] + 1e-12) / both[x, x]) for x, y in itertools.combinations(top, 2)])
        for top in tops
    ]
    expected = {
        "arun": np.sum((a - b) * np.log(a / b)),
        "cao_juan": (unit @ unit.T)[np.triu_indices(7, 1)].mean(),
        "mimno": np.mean(sorted(coherence)[-5:]),
    }
    assert {name: float(seven[name]) for name in expected} == pytest.approx(expected, abs=2e-6)


def test_runs_at_once_equal_runs_in_turn(lyre, tmp_path):
    settings = [setting for setting in random_corpus(tmp_path) if "threads" not in setting]
    sweep = ["sweep", *settings, "train.iterations=20", "--topics", "2,5", "--seeds", "1,2"]
    lyre.environment["OMP_NUM_THREADS"] = "2"
    assert "4 runs, 2 at once" in lyre(*sweep, "output=together").stderr
    assert "at once" not in lyre(*sweep, "train.threads=1", "output=apart").stderr
    for run in (tmp_path / "apart").glob("k*"):
        assert results(tmp_path / "together" / run.name) == results(run)
    assert lyre(*sweep, "output=together").stderr.count("already finished") == 4
    assert (
        "holds a different run"
        in lyre(*sweep, "model.beta=1", "train.iterations=30", "output=together", status=2).stderr
    )
    assert "one rank" in lyre(*sweep, "--at-once", "2", "output=ranks", ranks=2, status=2).stderr


def test_runs_at_once_all_stop_on_a_signal(lyre, tmp_path):
    settings = [*random_corpus(tmp_path), "train.iterations=100000000", "output=all", "--at-once", "2"]
    with subprocess.Popen(lyre.command("sweep", *settings), cwd=tmp_path, env=lyre.environment) as job:
        while job.poll() is None and len(list(tmp_path.glob("all/*/run.json"))) < 2:
            time.sleep(0.01)
        job.send_signal(signal.SIGTERM)
    assert job.returncode == 75
    assert [record(run)["status"] for run in (tmp_path / "all").iterdir()] == ["stopped"] * 2
