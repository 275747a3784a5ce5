"""Runs that are stopped, killed, damaged or changed."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from runs import (
    ROOT,
    check_run,
    flip_bit,
    iterations,
    messages,
    random_corpus,
    record,
    results,
    snapshot,
    trace,
    truncate,
)

ENDLESS = "train.iterations=100000000"


@pytest.fixture
def settings(tmp_path):
    return ["train", *random_corpus(tmp_path), "model.topics=6", "output=run"]


@contextmanager
def training(lyre, *arguments, ranks=1):
    """A job that has done its first iterations."""
    command = lyre.command(*arguments, ENDLESS, ranks=ranks)
    with subprocess.Popen(
        command, cwd=lyre.folder, env=lyre.environment, stderr=subprocess.PIPE, text=True
    ) as job:
        try:
            path, deadline = lyre.folder / "run/trace.csv", time.monotonic() + 120
            while not path.exists() or path.read_text().count("\n") < 4:
                assert job.poll() is None and time.monotonic() < deadline
                time.sleep(0.005)
            yield job
        finally:
            job.terminate()


def process_of_rank(job, rank):
    for child in subprocess.check_output(["pgrep", "-P", str(job.pid)], text=True).split():
        with open(f"/proc/{child}/environ") as environment:  # noqa: PTH123
            if f"OMPI_COMM_WORLD_RANK={rank}" in environment.read().split("\0"):
                return int(child)
    raise AssertionError(f"no rank {rank}")


def newest(run, name):
    return max(run.glob(f"checkpoint/{name}"))


def test_killed_runs_resume_to_the_same_bytes(lyre):
    command = [
        sys.executable,
        ROOT / "scripts/soak.py",
        "--lyre",
        lyre.program,
        "--kills=4",
        "--tokens=10000",
    ]
    result = subprocess.run(command, env=lyre.environment, capture_output=True, text=True, timeout=600)
    assert "4 killed runs resumed" in result.stdout, result.stderr


@pytest.mark.parametrize("schedule", ["rtt", "lgs", "allreduce"])
def test_a_continued_run_equals_an_unbroken_one(lyre, tmp_path, settings, schedule):
    """The break falls after the priors have begun to be learned."""
    settings += [f"train.schedule={schedule}", "train.threads=2"]
    lyre(*settings, "train.iterations=130", "output=unbroken", ranks=2)
    lyre(*settings, "train.iterations=113", ranks=2)
    lyre(*settings, "train.iterations=130", ranks=2)
    assert results(tmp_path / "run") == results(tmp_path / "unbroken")
    assert len(set(check_run(lyre, "run").alpha)) > 1


def test_a_run_moves_between_numbers_of_ranks(lyre, tmp_path, settings):
    run = tmp_path / "run"
    lyre(*settings, "train.iterations=10", ranks=2)
    for ranks, end in [(3, 20), (1, 30)]:
        before = results(run)
        (run / "topics.tsv").unlink()
        lyre(*settings, f"train.iterations={end - 10}", ranks=ranks)
        assert results(run) == before
        lyre(*settings, f"train.iterations={end}", ranks=ranks)
        check_run(lyre, "run")
        assert (record(run)["ranks"], record(run)["iterations"]) == (ranks, end)
    seconds = [float(row["train_seconds"]) for row in trace(run)]
    assert seconds == sorted(seconds)
    assert len(list(run.glob("checkpoint/state-*"))) == 2 and len(list(run.glob("checkpoint/corpus-*"))) == 1


def test_another_run_is_refused_by_name(lyre, tmp_path, settings):
    settings += ["train.iterations=5"]
    lyre(*settings)
    before = snapshot(tmp_path / "run")
    other_corpus = random_corpus(tmp_path, seed=2, name="other")[0]
    changes = ["model.topics=7", "model.alpha=0.3", "model.beta=0.2", "train.seed=2", "train.schedule=lgs"]
    for change in [*changes, "train.rounds=2", "train.init=uniform", other_corpus]:
        assert (
            f"\n  {change.split('=')[0].removesuffix('.path')}: was"
            in lyre(*settings, change, status=2).stderr
        )
    assert "past train.iterations" in lyre(*settings, "train.iterations=4", status=2).stderr

    shutil.copy(tmp_path / "corpus.txt", tmp_path / "moved.txt")
    assert "already finished" in lyre(*settings, "corpus.path=moved.txt", "train.slices=1").stderr
    assert snapshot(tmp_path / "run") == before

    shutil.rmtree(tmp_path / "run/checkpoint")
    assert "no checkpoint" in lyre(*settings, status=2).stderr


@pytest.mark.parametrize(
    ("name", "ranks", "schedule"),
    [("SIGUSR1", 2, "rtt"), ("SIGUSR1", 2, "async"), ("SIGTERM", 1, "rtt"), ("SIGINT", 1, "rtt")],
)
def test_a_signal_leaves_a_checkpoint(lyre, tmp_path, settings, name, ranks, schedule):
    settings += [f"train.schedule={schedule}"]
    with training(lyre, *settings, ranks=ranks) as job:
        job.send_signal(signal.Signals[name])
        assert job.communicate(timeout=120)[1].count("stopped with a checkpoint") == 1
    assert job.returncode == 75
    run = tmp_path / "run"
    stopped_at = iterations(run)[-1]
    assert (record(run)["status"], record(run)["iterations"]) == ("stopped", stopped_at)
    assert "no model yet" in lyre("topics", "run", status=2).stderr

    # Ending the run where it stopped needs no more sampling, and still gives the last row its likelihood.
    assert f"resuming from iteration {stopped_at}" in lyre(*settings, f"train.iterations={stopped_at}").stderr
    check_run(lyre, "run")


def test_a_timer_writes_checkpoints_and_a_second_job_is_refused(lyre, tmp_path, settings):
    with training(lyre, *settings, "train.checkpoint_every=0.2s") as job:
        (message,) = messages(lyre(*settings, "--overwrite", ranks=2, status=2))
        assert f"in use by another job (process {job.pid} " in message
        job.kill()
    assert 0 < record(tmp_path / "run")["iterations"] <= iterations(tmp_path / "run")[-1]


@pytest.mark.parametrize(
    ("damage", "file"),
    [
        (truncate, "part-000001"),
        (flip_bit, "part-000001"),
        (os.remove, "part-000000"),
        (flip_bit, "manifest"),
    ],
)
def test_a_damaged_checkpoint_falls_back(lyre, tmp_path, settings, damage, file):
    run = tmp_path / "run"
    settings += ["train.iterations=12", "train.checkpoint_every=5"]
    lyre(*settings, ranks=2)
    before = results(run)
    damage(newest(run, f"state-*/{file}"))
    (warning,) = (line for line in lyre(*settings, ranks=2).stderr.splitlines() if "falling back" in line)
    assert file in warning and "iteration 10" in warning
    assert results(run) == before and iterations(run) == list(range(1, 13))


def test_other_damage_is_mended_or_refused(lyre, tmp_path, settings):
    run = tmp_path / "run"
    lyre(*settings, "train.iterations=4")
    before = results(run)
    flip_bit(newest(run, "corpus-*/part-*"))
    truncate(run / "model.lyre")
    assert "storing the corpus again" in lyre(*settings, "train.iterations=4").stderr
    assert results(run) == before
    check_run(lyre, "run")

    (run / "trace.csv").write_text("notes\n")
    assert "trace-damaged.csv" in lyre(*settings, "train.iterations=6").stderr
    assert iterations(run) == [5, 6]

    for part in run.glob("checkpoint/state-*/part-*"):
        flip_bit(part)
    assert "no other checkpoint is whole" in messages(lyre(*settings, status=2))[0]


@pytest.mark.parametrize("limit", ["disk", "file size"])
def test_a_full_disk_leaves_the_last_good_state(lyre, tmp_path, limit):
    settings = [
        "train",
        *random_corpus(tmp_path, documents=4000),
        "model.topics=6",
        "train.checkpoint_every=2",
    ]
    lyre(*settings, "train.iterations=6", "output=unbroken")
    lyre(*settings, "train.iterations=2", "output=run")
    command = lyre.command(*settings, "train.iterations=6", "output=run")
    if limit == "disk":
        # The run moves to a disk that has room for half of another checkpoint, and back.
        private = ["unshare", "--map-root-user", "--mount"]
        if subprocess.run([*private, "mount", "-t", "tmpfs", "none", tmp_path]).returncode != 0:
            pytest.skip("this user cannot mount a small disk")
        script = """mv run kept && mkdir run && size=$(($(du -sk kept | cut -f1) + 24))k &&
                    mount -t tmpfs -o "size=$size" none run &&
                    cp -a kept/. run && { "$@"; status=$?; cp -a run after; exit $status; }"""
        command = [*private, "sh", "-c", script, "sh", *command]
    else:
        command = ["prlimit", f"--fsize=50000:{resource.RLIM_INFINITY}", *command]
    result = subprocess.run(
        command, cwd=tmp_path, env=lyre.environment, capture_output=True, text=True, timeout=300
    )
    (message,) = messages(result)
    assert result.returncode == 1 and "part-000000: cannot write" in message
    if limit == "disk":
        assert "the disk is full" in message
        (tmp_path / "after").rename(tmp_path / "run")
    assert len(list(tmp_path.glob("run/checkpoint/state-*"))) == 1
    assert "resuming from iteration 2" in lyre(*settings, "train.iterations=6", "output=run").stderr
    assert results(tmp_path / "run") == results(tmp_path / "unbroken")


@pytest.mark.parametrize("variant", ["train.timer=auto", "train.schedule=async", "train.schedule=nomad"])
def test_a_dead_rank_ends_the_job_and_the_run_resumes(lyre, tmp_path, settings, variant):
    settings += [variant, "train.checkpoint_every=1", "train.timeout=none"]
    with training(lyre, *settings, ranks=3) as job:
        os.kill(process_of_rank(job, 1), signal.SIGKILL)
        job.communicate(timeout=120)
    assert job.returncode not in (0, 75)
    log = lyre(*settings, f"train.iterations={len(trace(tmp_path / 'run')) + 2}", ranks=2).stderr
    assert "resuming from iteration" in log
    check_run(lyre, "run")


def test_a_stopped_rank_is_named(lyre, settings):
    """Rank 0 never waits for rank 3 itself in a reduction, only for rank 2, which does."""
    with training(lyre, *settings, "train.timeout=1s", ranks=4) as job:
        os.kill(process_of_rank(job, 3), signal.SIGSTOP)
        log = job.communicate(timeout=120)[1]
    assert job.returncode == 1
    assert log.count("did not answer") == log.count("waited 1 s for rank 3 on ") == 1
